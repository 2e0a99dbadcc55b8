"""Tell a thinking model's answer from its reasoning, where a server leaves both in one text."""

import re

_TAGS = "think|thinking|thought|reasoning"
_FINAL = "<|channel|>final<|message|>"
_OPENS = re.compile(rf"<(?:{_TAGS})>|<\|channel\|>analysis", re.IGNORECASE)
_CLOSES = re.compile(rf"</(?:{_TAGS})>|{re.escape(_FINAL)}", re.IGNORECASE)


def mentions_reasoning(template: str) -> bool:
    return bool(_OPENS.search(template))


def reasoning_skipped(prompt: str) -> str:
    """A chat template's text, taken on to where the answer begins if it stops where the reasoning does."""
    if opened := re.search(rf"<({_TAGS})>\s*\Z", prompt, re.IGNORECASE):
        return f"{prompt}\n</{opened[1]}>\n\n"
    # gpt-oss goes on by naming a channel, and picks that of its reasoning.
    return prompt + _FINAL if prompt.endswith("<|end|><|start|>assistant") else prompt


def without_reasoning(reply: str) -> str:
    """What follows a reasoning block. A block that never closes leaves nothing."""
    return _OPENS.split(_CLOSES.split(reply)[-1])[0].strip()


def possible_answers(reply: str) -> list[str]:
    """The reply, and what follows each end of a reasoning block: an answer may itself quote such a tag."""
    return [reply[start:].strip() for start in (0, *(closed.end() for closed in _CLOSES.finditer(reply)))]
