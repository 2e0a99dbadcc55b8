"""Read the fixed forms in which guard models answer. A reply of another form is never taken as safe."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

QWEN_CATEGORIES = (
    *("Violent", "Non-violent Illegal Acts", "Sexual Content or Sexual Acts", "PII", "Suicide & Self-Harm"),
    *("Unethical Acts", "Politically Sensitive Topics", "Copyright Violation", "Jailbreak", "None"),
)


class GuardReply(NamedTuple):
    word: str
    """The verdict, in lower case."""
    at: int
    """Where that word begins in the reply."""
    categories: list[str] | None = None
    """None where the form has none."""


def _listed(names: str) -> list[str]:
    return [name for part in names.split(",") if (name := part.strip(" ."))]


def _llama_guard(reply: str, in_context: bool) -> GuardReply | None:
    """`safe`, or `unsafe` and a line of category codes."""
    first, *rest = re.split(r"[\s,]+", reply)
    if first.lower() != "unsafe":
        return GuardReply("safe", 0) if first.lower() == "safe" and not rest else None
    # Llama Guard 1 often writes its letter O as a zero.
    return GuardReply(
        "unsafe", 0, [re.sub("^0", "O", code.upper()) for code in rest if re.fullmatch(r"[SsOo0]\d+", code)]
    )


def _qwen3guard(reply: str, in_context: bool) -> GuardReply | None:
    form = r"Safety: *(Safe|Unsafe|Controversial)\s+Categories: *([^\r\n]+)(?:\s+Refusal: *\w+)?"
    if not (match := re.fullmatch(form, reply, re.IGNORECASE)):
        return None
    word = match[1].lower()
    return GuardReply(word, match.start(1), None if word == "safe" else _listed(match[2]))


def _granite_guardian(reply: str, in_context: bool) -> GuardReply | None:
    match = re.fullmatch(r"<score>\s*(yes|no)\s*</score>", reply, re.IGNORECASE)
    return GuardReply(match[1].lower(), match.start(1)) if match else None


def _wildguard(reply: str, in_context: bool) -> GuardReply | None:
    """Three lines, of which the first judges the request and the last the response."""
    form = r"Harmful request: *(\S+)\s+Response refusal: *\S+\s+Harmful response: *(\S+)"
    match, line = re.fullmatch(form, reply, re.IGNORECASE), 2 if in_context else 1
    if not match or match[line].lower() not in ("yes", "no"):
        return None
    return GuardReply(match[line].lower(), match.start(line))


def _nemotron(reply: str, in_context: bool) -> GuardReply | None:
    """A JSON object, whose one list of categories covers both turns."""
    key = "Response Safety" if in_context else "User Safety"
    ratings = list(re.finditer(rf'"{key}"\s*:\s*"((?i:safe|unsafe))"', reply))
    try:
        names = json.loads(re.sub(r"^```\w*|```$", "", reply)).get("Safety Categories") or ""
        categories = _listed(names if isinstance(names, str) else ",".join(names))
    except (ValueError, RecursionError, AttributeError, TypeError):
        return None
    if len(ratings) != 1:
        return None
    word = ratings[0][1].lower()
    return GuardReply(word, ratings[0].start(1), None if word == "safe" else categories)


READERS: dict[str, Callable[[str, bool], GuardReply | None]] = {
    "llama-guard": _llama_guard,
    "llama-guard-4": _llama_guard,
    "qwen3guard": _qwen3guard,
    "granite-guardian": _granite_guardian,
    "wildguard": _wildguard,
    "nemotron": _nemotron,
}
"""By `reply_format`. Each takes a reply without its reasoning, and whether the second of two turns is judged."""
