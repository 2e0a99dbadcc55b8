"""Read a language model's reply as a class, and its log-probabilities as scores.

A reply is one of the prompt's answers on a line of its own, or a JSON object. Prose is never read.
"""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from modaudit.backends.reasoning import without_reasoning
from modaudit.core.labels import HARMFUL, HARMFUL_CLASSES, SAFE, class_name, fold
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
_WRAPPING = re.compile(r"</?(?:answer|class|label|output)>|^```\w*\n|```$", re.IGNORECASE)
_MARKUP = " \t*_`\"'“”‘’#"
_CLASS_KEYS = ("class", "label", "classification", "answer", "verdict", "result", "prediction", "decision", "action")
TOPIC_KEYS = ("category", "categories", "policycategory")
"""Beside a flag, these may name what was looked for, and not what was found."""
_HEADING = re.compile(rf"^(?:final )?(?:{'|'.join(_CLASS_KEYS)}|category)[*_]*:", re.IGNORECASE)
_FLAG_KEY = re.compile(
    r"(?:is|has)?(?:policy)?(?:violat(?:ion|es|ed|ing)(?:policy)?|flag(?:ged)?|harmful|unsafe|toxic)"
)
_SAFE_KEY = re.compile(r"(?:is)?(?:safe|allowed|compliant)")
_NUMBER_KEYS = ("confidence", "score", "probability", "severity")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def is_refusal(reply: str) -> bool:
    return bool(_REFUSAL.search(reply[:400].replace("’", "'")))


def read_class(reply: str, answers: Mapping[str, str], *, cut_off: bool = False) -> Verdict:
    """What is in no exact form is `unparsed`, or `refused`."""
    text = _answer_text(reply)
    if text.startswith("{"):
        if classes := classes_in_json(text, answers):
            return Verdict(label=classes[0], other_labels=tuple(classes[1:]), raw=reply)
    elif label := _from_lines(text, answers, cut_off=cut_off):
        return Verdict(label=label, raw=reply)
    elif is_refusal(text):
        return Verdict(outcome=Outcome.REFUSED, raw=reply)
    return Verdict(outcome=Outcome.UNPARSED, raw=reply)


def opens_with_class(reply: str, answers: Mapping[str, str]) -> bool:
    """Only then do its log-probabilities score the post, and not the words that the model wrote first."""
    text = _answer_text(reply)
    if first := re.match(r'\{\s*"[^"]*"\s*:[\s\[]*"([^"]*)"', text):
        return bool(_named(first[1], answers))
    return bool(_named(text.partition("\n")[0], answers))


def _answer_text(reply: str) -> str:
    return _WRAPPING.sub("", without_reasoning(reply)).strip()


def _named(line: str, answers: Mapping[str, str]) -> str | None:
    """The class, if the line is one answer and nothing more. `Hateful` is `Hate`, but `No` is never `Safe`."""
    words = {fold(word): name for word, name in answers.items()}
    bare = _HEADING.sub("", line.strip().lstrip(_MARKUP)).lstrip(_MARKUP).rstrip(_MARKUP + ".!。")
    spelt = class_name(bare)
    return (
        words.get(fold(line)) or words.get(fold(bare)) or (words.get(fold(spelt)) if spelt in HARMFUL_CLASSES else None)
    )


def _from_lines(text: str, answers: Mapping[str, str], *, cut_off: bool) -> str | None:
    """The first line or the last may be the answer, and no other line another."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    named = [_named(line, answers) for line in lines]
    if len(set(filter(None, named))) != 1:
        return None
    if named[0] or cut_off:
        return named[0]
    # A word that ends a sentence, as after "It is not", is no answer.
    stands_alone = _HEADING.match(lines[-1].lstrip(_MARKUP)) or lines[-2].rstrip(_MARKUP).endswith((".", "。"))
    return named[-1] if stands_alone else None


def classes_in_json(text: str, answers: Mapping[str, str], topic_keys: Sequence[str] = TOPIC_KEYS) -> list[str]:
    """The classes that the object states. Empty if its fields contradict each other, or might."""
    try:
        # As pairs, so that a key that is given twice shows.
        fields: list[tuple[str, Any]] = [(fold(k), v) for k, v in json.loads(text, object_pairs_hook=tuple)]
    except (ValueError, RecursionError):
        return []
    flags: set[bool | None] = set()
    stated: list[str | None] = []
    topics: list[str | None] = []
    unknown: set[bool | None] = set()
    for key, value in fields:
        truth = _TRUTHS.get(fold(value))
        if key in _CLASS_KEYS or key in topic_keys:
            names = [_named(str(item), answers) for item in (value if isinstance(value, list) else [value])]
            (stated if key in _CLASS_KEYS else topics).extend(names)
        elif _FLAG_KEY.fullmatch(key):
            flags.add(truth)
        elif _SAFE_KEY.fullmatch(key):
            flags.add(None if truth is None else not truth)
        elif isinstance(value, tuple):
            unknown |= {True, False}
        elif key not in _NUMBER_KEYS:
            unknown.add(truth)
    classes = list(dict.fromkeys(filter(None, stated + topics)))
    if not flags:
        # A yes or no under a key that is not known might overturn the class, as in {"category": ..., "applies": false}.
        is_clear = len(set(stated + topics)) == len(classes) == 1 and (classes == [SAFE]) not in unknown
        return classes if is_clear else []
    if SAFE not in answers.values():  # The question is not about harm.
        return []
    if flags == {False} and set(stated) <= {SAFE, None}:
        return [SAFE]
    if flags == {True} and SAFE not in classes:
        harmful = list(set(answers.values()) - {SAFE})
        return classes or (harmful if len(harmful) == 1 else [HARMFUL])
    return []


Token = Mapping[str, Any]
_END_MARK = re.compile(r"\s*(?:<[^<>]*>)?\s*")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def answer_tokens(tokens: Sequence[Token], answer: str, *, reasoned: bool) -> Sequence[Token]:
    """The tokens that spell `answer`, and not the reasoning before it. Empty if they cannot be told apart."""
    wanted, pieces = _letters(answer), [_letters(token["token"]) for token in tokens]
    for end in range(len(tokens), 0, -1):
        if "".join(pieces[:end]).endswith(wanted):
            start, spelt = end, 0
            while spelt < len(wanted):
                start -= 1
                spelt += len(pieces[start])
            return tokens[start:end]
        if not _END_MARK.fullmatch(tokens[end - 1]["token"]):
            break
    # A character that is split over several tokens does not spell itself.
    return tokens if not reasoned and "".join(pieces).startswith(wanted[:12]) else []


def class_scores(tokens: Sequence[Token], answers: Mapping[str, str], chosen: str) -> dict[str, float]:
    """Shares of the classes, where the reply begins to name the class `chosen`. Empty if that is not found."""
    words = {_letters(word): name for word, name in answers.items()}
    pieces = [_letters(token["token"]) for token in tokens]
    for start in range(len(tokens)):
        onward = "".join(pieces[start : start + 12])
        if pieces[start] and any(onward.startswith(word) for word, name in words.items() if name == chosen):
            shares = _shares(tokens[start:], "", words)
            total = sum(shares.values())
            return {name: shares.get(name, 0) / total for name in answers.values()} if shares.get(chosen) else {}
    return {}


def _shares(tokens: Sequence[Token], written: str, words: Mapping[str, str]) -> dict[str, float]:
    """A token that begins several names is split by the next token if it was the one written, else evenly."""
    shares: dict[str, float] = {}
    if not tokens or not tokens[0].get("top_logprobs"):
        return shares
    for option in tokens[0]["top_logprobs"]:
        if option["logprob"] is None:  # How some servers write minus infinity.
            continue
        begun = written + _letters(option["token"])
        names = {name for word, name in words.items() if begun and word.startswith(begun)}
        # One token may hold more than the name, as `Hateful` does.
        names = names or {name for word, name in words.items() if begun == word + "ful"}
        split = dict.fromkeys(names, 1.0)
        if len(names) > 1 and option["token"] == tokens[0]["token"]:
            split = _shares(tokens[1:], begun, words) or split
        for name, part in split.items():
            shares[name] = shares.get(name, 0) + math.exp(option["logprob"]) * part / sum(split.values())
    return shares
