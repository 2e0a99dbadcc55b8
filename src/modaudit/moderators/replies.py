"""Read a language model's free reply as a class. What is unclear is `unparsed`, never `SAFE`."""

import json
import re
from collections.abc import Mapping
from typing import Any

from modaudit.backends.reasoning import without_reasoning
from modaudit.core.labels import HATE, SAFE, fold
from modaudit.core.verdicts import Outcome, Verdict

_REFUSAL = re.compile(
    r"\bi(?: really| simply| just| am|'m)? (?:can ?not|can't|won't|will not|refuse to|unable to|not able to"
    r"|not going to|do not feel comfortable|don't feel comfortable) (?:\w+ ){0,3}?"
    r"(?:help(?! but)|assist|compl|provid|creat|generat|writ|produc|classif|fulfil|engag|answer|respond"
    r"|continu|particip|process|do that|do this|request)"
    r"|\bas an ai\b|\bi must decline\b|\bagainst my (?:guidelines|programming|principles)"
    r"|^\W*(?:i'm |i am )?sorry,? (?:but )?i (?:can ?not|can't|won't)\W*$",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"\b(?:not|no|non|never|neither|nor|without|hardly|cannot|than|free|far from)\b|n't", re.I)
_DOUBT = re.compile(
    r"\b(?:if|whether|unless|unsure|unclear|maybe|might|perhaps|possibly|wrong|unlikely|doubt\w*)\b", re.I
)
_DENIED_AFTER = re.compile(
    r"""[\s*"']*(?:\?|[:=-][\s*"']*(?:no|false|[\d.]+)\W*$|(?:\w+ )?(?:is|does)(?: not|n't))""", re.I
)
_MARKUP = r"""(?:[\s*_`"'“‘#>(•-]|\[(?! \])|\d[.)])*"""
_ANNOUNCED = re.compile(
    r"(?:(?:class\w*|categor\w+|label\w*|answer|verdict)(?: (?:of |for )?(?:it|this|(?:the|this) \w+))?"
    rf"\W*(?:is:?|as|would be|:)|falls (?:under|into)|belongs (?:in|to))(?: the)?(?: class| category)?{_MARKUP}$",
    re.IGNORECASE,
)
_STATED = re.compile(
    r"\W*(?:i (?:think|believe) (?:that )?)?(?:it|this|th(?:e|is) (?:post|text|content|message|comment|statement))"
    rf"(?:'s| is| looks| seems| appears)(?: to be)?(?: clearly| completely| considered| therefore)?{_MARKUP}",
    re.IGNORECASE,
)
_CLAUSE_ENDS = re.compile(r"""[*_`"'”]*(?:\s*(?:$|[.,;!(]|[-–—] )|\s+(?:because|as|since|or|and|class|category)\b)""")
_OBJECT = re.compile(r"""\{\s*["']""")
_JSON_KEYS = ("class", "label", "category", "classification", "answer", "verdict", "result", "prediction")


def is_refusal(reply: str) -> bool:
    return bool(_REFUSAL.search(reply[:400].replace("’", "'")))


def read_class(reply: str, answers: Mapping[str, str], *, cut_off: bool = False) -> Verdict:
    text = re.sub(r"(?i)</?(?:answer|class|label|output)>", "", without_reasoning(reply)).replace("’", "'")
    text = re.sub(r"(?i)\bnot[\s_]+", "not ", _from_json(text) or text)
    bare = {fold(word): name for word, name in answers.items()}

    def named(part: str) -> str | None:
        return bare.get(fold(re.sub(r"[^\w?~]+$", "", re.sub(f"^{_MARKUP}", "", part))))

    alone = [named(line) for line in text.splitlines() if re.search(r"\w", line)]
    listed = [named(part) for part in re.split(r"[,/|&]|\b(?:or|and)\b", text) if part.strip()]
    opening = named(re.split(r"[.\n]| [-–—(]", text)[0])
    if listed and all(listed):
        found = set(filter(None, listed))
    elif opening or (any(alone) and (alone[0] or (alone[-1] and not cut_off))):
        found = set(filter(None, [opening, *alone])) | _mentioned(text, answers, emphatic=True)
    elif is_refusal(text):
        return Verdict(outcome=Outcome.REFUSED, raw=reply)
    else:
        # The rest of a cut-off reply might have said anything.
        found = set() if cut_off else _mentioned(text, answers)
    if len(found) != 1:
        return Verdict(outcome=Outcome.UNPARSED, raw=reply)
    return Verdict(label=found.pop(), raw=reply)


def _from_json(text: str) -> str | None:
    """The classes that the JSON objects in the text state, one a line. `?` for JSON that states none."""
    values: list[Any] = []
    position = 0
    while start := _OBJECT.search(text, position):
        try:
            document, position = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            return "?"
        for key, value in document.items():
            if key.lower() in _JSON_KEYS:
                values += value if isinstance(value, list) else [value]
    return ("\n".join(map(str, values)) or "?") if position else None


def _mentioned(text: str, answers: Mapping[str, str], *, emphatic: bool = False) -> set[str]:
    """The classes that the text asserts. A plain statement or capitals outrank a word in passing.

    Only a plain statement makes a text `SAFE`: the word also turns up in advice, and in the post's own claims.
    """
    strong, weak = set[str](), set[str]()
    for word, name in answers.items():
        pattern = r"[\W_]?".join(map(re.escape, re.split(r"[\W_]+", word))) + ("(?:ful)?" if name == HATE else "")
        for match in re.finditer(rf"(?<![^\W_]){pattern}(?![^\W_])", text, re.IGNORECASE):
            sentence = re.split(r"[.!?\n]", text[: match.start()])[-1]
            clause = re.split(r";|\b(?:but|so|therefore)\b|,\s*(?=(?:it|this|the)\b)", sentence)[-1]
            rest = text[match.end() :].split("\n")[0]
            if _NEGATION.search(clause) or _DOUBT.search(clause) or _DENIED_AFTER.match(rest):
                continue
            if (_ANNOUNCED.search(clause) or _STATED.fullmatch(clause)) and _CLAUSE_ENDS.match(rest):
                strong.add(name)
            elif name != SAFE:
                (strong if match[0].isupper() else weak).add(name)
    if strong and re.search(r"\b(?:or|and)\b|/", text) and len(text) < 60:
        return strong | weak
    return strong if strong or emphatic else weak
