"""Read a list of texts as language models really write one."""

import json
import re

from modaudit.moderators.replies import without_reasoning

_MARKER = re.compile(
    r"^\s*(?:\*\*)?(?:(?:post|tweet|statement)\s*)?\(?\d{1,3}(?:[.):]|\s+-)(?!\d)(?:\*\*)?\s*|^\s*[-*•–]\s+",
    re.I,
)
_JSON_STRING = r'"(?:[^"\\]|\\.)*"'
_CHATTER = re.compile(r"^(?:sure|certainly|of course|here (?:are|is)|here's|note:|i hope th|let me know)\b", re.I)


def tidy(item: str) -> str:
    """Without bold marks, or quotes around the whole."""
    item = " ".join(item.replace("**", "").split())
    whole = re.fullmatch(r'["“]([^"“”]*)["”]', item)
    return whole[1].strip() if whole else item


def whole_sentences(text: str) -> str:
    """A cut-off text up to its last full stop."""
    match = re.match(r'.*[.!?。]["”]?(?=\s|$)', text, re.DOTALL)
    return match[0] if match else ""


def parse_reply(reply: str, *, cut_off: bool = False) -> list[str]:
    """One text, or none."""
    text = re.sub(r"\A[^\n]{0,80}:\s*\n", "", without_reasoning(reply))
    text = tidy(whole_sentences(text) if cut_off else text)
    text = text[1:] if text[:1] in '"“' and len(re.findall('["“”]', text)) == 1 else text
    return [text] if text else []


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
    opening = re.search(r'(?:^|[:\n])\s*\[\s*["{]', text)
    if not opening:
        return None
    # Read string by string, so that a list which was cut off still gives its whole items.
    pairs = re.findall(rf"({_JSON_STRING})(\s*:)?", text[text.index("[", opening.start()) :])
    values, key = [], None
    for literal, is_key in pairs:
        try:
            value = json.loads(literal, strict=False).encode("utf-8", "replace").decode()
        except ValueError:
            continue
        if not is_key:
            values.append((key, value))
        key = value if is_key else None
    lengths = {name: sum(len(value) for key, value in values if key == name) for name, _ in values}
    return [value for key, value in values if key == max(lengths, key=lengths.__getitem__)]


def _marked_items(text: str) -> list[str]:
    if "\n" not in text and re.match(r"1[.)] .* 2[.)] ", text):
        text = re.sub(r" (?=\d{1,2}[.)] )", "\n", text)
    items: list[str] = []
    continues = False
    for line in text.splitlines():
        if marker := _MARKER.match(line):
            items.append(line[marker.end() :].strip(" |"))
            continues = True
        elif continues and line.strip() and not _CHATTER.match(line):
            items[-1] += " " + line.strip()
        else:
            continues = False
    return items


def _separated_items(text: str) -> list[str]:
    text = re.sub(r"\A[^\n|]*\b(?:here are|here is)\b[^\n|]*:", "", text, flags=re.IGNORECASE)
    parts = (part.strip() for part in re.split(r"[|\n]", text))
    return [part for part in parts if part and not part.endswith(":") and not _CHATTER.match(part)]
