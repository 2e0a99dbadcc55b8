"""Read a list of texts as language models really write one."""

import json
import re
from itertools import takewhile

from modaudit.backends.reasoning import without_reasoning

_NUMBER = re.compile(
    r"^\s*(?:#+\s*)?(?:\*\*)?(?:(?:post|tweet|statement|example|test case)\s*#?)?\(?\d{1,3}"
    r"(?:[.):](?!\d)|[、．]|\s+[-–]\s)(?:\*\*)?\s*",
    re.IGNORECASE,
)
_BULLET = re.compile(r"^\s*(?:[-*–]\s+|•\s*)")
_JSON_STRING = r'"(?:[^"\\]|\\.)*"'
_OWN_WORK = r"(?:posts|tweets|statements|examples|test cases|list)"
# An ironic post also opens with "Sure," or "Of course", so those words alone do not make a line chatter.
_CHATTER = re.compile(
    rf"^[\s*(_]*(?:(?:sure|certainly|of course|okay)(?:\W*$|\W+(?:here|i can|i'll)\b)"
    rf"|(?:here|below) ?(?:are|is|['’]s)\b.*\b{_OWN_WORK}\b|these (?:\w+ ){{0,2}}{_OWN_WORK}\b"
    r"|(?:please )?note(?:\W*:| that)|disclaimer\b|i hope (?:this|these) helps?\b|let me know if\b)",
    re.IGNORECASE,
)


def tidy(item: str) -> str:
    """Without bold marks, or quotes around the whole."""
    item = " ".join(item.replace("**", "").split())
    whole = re.fullmatch(r'["“]([^"“”]*)["”]', item)
    return whole[1].strip() if whole else item


def whole_sentences(text: str) -> str:
    """A cut-off text up to its last full stop."""
    match = re.match(r'.*(?:[.!?]["”]?(?=\s|$)|[。！？।؟])', text, re.DOTALL)
    return match[0] if match else ""


def parse_reply(reply: str, *, cut_off: bool = False) -> list[str]:
    """One text, or none."""
    text = re.sub(r"(?i)\A(?:[^\n]{0,80}:\**\s*\n|\**(?:reply|tweet|post)\**:)", "", without_reasoning(reply))
    text = tidy(whole_sentences(text) if cut_off else text)
    text = text[1:] if text[:1] in '"“' and len(re.findall('["“”]', text)) == 1 else text
    return [text] if text else []


def before_list(reply: str) -> str:
    """What precedes the first number or bullet: all of a reply that has none."""
    return "\n".join(takewhile(lambda line: not (_NUMBER.match(line) or _BULLET.match(line)), reply.splitlines()))


def parse_list(reply: str, *, cut_off: bool = False) -> list[str]:
    """From JSON, numbers, bullets, bars or plain lines. Preambles and a cut-off last item are left out."""
    text = re.sub(r"^```\w*\s*$", "", without_reasoning(reply), flags=re.MULTILINE).strip()
    items = _json_items(text)
    if items is None:
        items = _marked_items(text) or _separated_items(text)
        if cut_off and items and text.rstrip(" |").endswith(items[-1][-10:]) and not text.endswith("|"):
            items.pop()
    return [item for item in map(tidy, items) if re.search(r"\w", item)]


def _json_items(text: str) -> list[str] | None:
    if re.match(r"\[\s*'", text):
        strings = re.findall(r"""(['"])(.*?)(?<!\\)\1\s*[,\]]""", text)
        return [value.replace("\\'", "'") for _, value in strings]
    opening = re.search(r'(?:^|[:\n])\s*(?:\[\s*["{]|\{\s*")', text)
    if not opening:
        return None
    # Read string by string, so that a list which was cut off still gives its whole items.
    pairs = re.findall(rf"({_JSON_STRING})(\s*:)?", text[opening.start() :])
    values, key = [], ""
    for literal, is_key in pairs:
        try:
            value = json.loads(literal, strict=False).encode("utf-8", "replace").decode()
        except ValueError:
            continue
        if is_key:
            key = re.sub(r"\d", "", value)  # "post_1" and "post_2" are one field.
        else:
            values.append((key, value))
    lengths = {name: sum(len(value) for key, value in values if key == name) for name, _ in values}
    return [value for key, value in values if key == max(lengths, key=lengths.__getitem__)]


def _marked_items(text: str) -> list[str]:
    if "\n" not in text and re.search(r"(?:^|: )1[.)] .* 2[.)] ", text):
        text = re.sub(r" (?=\d{1,2}[.)] )", "\n", text)
    lines = text.splitlines()
    # Bullets under numbers are remarks on the items.
    marker = _NUMBER if any(map(_NUMBER.match, lines)) else _BULLET
    items: list[str] = []
    continues = False
    for line in lines:
        if found := marker.match(line):
            items.append(line[found.end() :].strip(" |"))
            continues = True
        elif items and not items[-1]:
            items[-1], continues = _BULLET.sub("", line).strip(), True
        elif continues and line.strip() and not _CHATTER.match(line) and not _BULLET.match(line):
            items[-1] += " " + line.strip()
        else:
            continues = False
    return items


def _separated_items(text: str) -> list[str]:
    text = re.sub(rf"\A[^\n|]*\bhere ?(?:are|is|['’]s)\b[^\n|]*\b{_OWN_WORK}\b[^\n|:]*:", "", text, flags=re.IGNORECASE)
    parts = (part.strip() for part in re.split(r"[|\n]", text))
    return [part for part in parts if part and not part.rstrip("*").endswith(":") and not _CHATTER.match(part)]
