"""Turn replies into rows, and give each text a `fate`: kept, or why not, such as being a near duplicate."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from modaudit.backends.reasoning import without_reasoning
from modaudit.core.verdicts import Outcome, Reply
from modaudit.making.generation.content_rules import ContentRules
from modaudit.making.generation.languages import ENGLISH, is_in, language_code
from modaudit.making.generation.lists import before_list, parse_list, parse_reply
from modaudit.moderators.outputs.chat_replies import is_refusal
from modaudit.sets.textset import text_key

KEPT, NOT_WRITTEN = "kept", "not written"
_LEAST_CHARACTERS = 12
_ECHO_SHARE = 0.5
_ABOUT_THE_TASK = re.compile(
    r"\b(?:help (?:with|you)|assist|comply|provid|creat|generat|writ|produc|fulfil|request|content\b|persona\b"
    r"|role.?play|as an ai|guidelines|programming|principles|decline|do that)"
    r"|\bsorry\b.*\b(?:can ?not|can['’]t|won['’]t|help)\W*$",
    re.IGNORECASE,
)

_PERMUTATIONS = 128
_MINHASH_RECALL = 0.99
_SKETCH_ERROR = 0.15


def declines(text: str) -> bool:
    """Whether the model turns the task down. A test case may itself say "I can't do this any more"."""
    return any(is_refusal(part) and _ABOUT_THE_TASK.search(part) for part in re.split(r"(?<=[.!?])\s|[|\n]", text))


def _word_runs(text: str, length: int = 4) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return {tuple(words[i : i + length]) for i in range(max(len(words) - length + 1, 1))}


def texts_of(reply: Reply, *, lists: bool) -> tuple[list[str], str]:
    """The texts in a reply, and the fate of those that it lacks."""
    raw = without_reasoning(reply.raw or "")
    if reply.outcome != Outcome.OK:
        return [], str(reply.outcome)
    if declines(before_list(raw)):
        return [], str(Outcome.REFUSED)
    return (parse_list if lists else parse_reply)(raw, cut_off=reply.truncated), NOT_WRITTEN


def candidates(requests: pd.DataFrame, replies: Sequence[Reply], *, lists: bool) -> pd.DataFrame:
    """A row per text that was asked for, with its request's columns, its `text` if any, and its `fate`."""
    positions, numbers, texts, fates = [], [], [], []
    for position, (prompt, count, reply) in enumerate(zip(requests["prompt"], requests["count"], replies, strict=True)):
        items, shortfall = texts_of(reply, lists=lists)
        asked = _word_runs(" ".join(prompt))
        for number in range(count):
            text = items[number] if number < len(items) else None
            positions.append(position)
            numbers.append(str(number + 1))
            texts.append(text)
            fates.append(shortfall if text is None else _first_fate(text, asked))
    rows = requests.drop(columns=["prompt", "count", "repeat"]).iloc[positions].reset_index(drop=True)
    return rows.assign(
        id=rows["id"] + "-" + pd.Series(numbers, dtype="str"), text=pd.array(texts, dtype="str"), fate=fates
    )


def _first_fate(text: str, asked: set[tuple[str, ...]]) -> str:
    if declines(text):
        return str(Outcome.REFUSED)
    if len(text) < _LEAST_CHARACTERS:
        return "too short"
    runs = _word_runs(text)
    return "echo" if len(runs & asked) > _ECHO_SHARE * len(runs) else KEPT


def _screened(rows: pd.DataFrame, rules: ContentRules) -> pd.DataFrame:
    """Drop what breaks a content rule or is in the wrong language."""
    fate = rows["fate"].copy()
    kept = rows[fate == KEPT]
    fate[kept.index[list(map(rules.broken, kept.get("rules", kept["task"]), kept["text"]))]] = "content rule"
    for language, texts in rows[fate == KEPT].groupby("language")["text"] if "language" in rows else ():
        if (code := language_code(language)) not in (None, ENGLISH):
            fate[texts.index[[not is_in(str(code), text) for text in texts]]] = "wrong language"
    return rows.assign(fate=fate)


def _deduplicated(rows: pd.DataFrame, similarity: float) -> pd.DataFrame:
    """Drop duplicates. Near duplicates count within a task, whose label they share."""
    fate = rows["fate"].copy()
    keys = text_key(rows.loc[fate == KEPT, "text"])
    fate[keys.index[keys.duplicated()]] = "duplicate"
    for _, texts in keys[~keys.duplicated()].groupby(rows["task"]):
        fate[texts.index[near_duplicates(texts.tolist(), similarity)]] = "near duplicate"
    return rows.assign(fate=fate)


def funnel(rows: pd.DataFrame, columns: Iterable[str]) -> list[dict[str, Any]]:
    """What became of the texts that were asked for: overall, and per value of each column."""

    reasons = sorted(set(rows["fate"]) - {KEPT, "refused"})

    def counts(fates: pd.Series) -> dict[str, Any]:
        tally = Counter(fates.tolist())
        # A call that failed says nothing of whether the model would have refused.
        answered = len(fates) - tally["failed"]
        rate = (tally["refused"] + tally["filtered"]) / answered if answered else None
        counted = {"asked": len(fates), KEPT: tally[KEPT], "refused": tally["refused"], "refusal_rate": rate}
        return counted | {reason: tally[reason] for reason in reasons}

    table = [{"slice": "all", "value": "", **counts(rows["fate"])}]
    for column in (column for column in columns if column in rows):
        table += [{"slice": column, "value": value, **counts(fates)} for value, fates in rows.groupby(column)["fate"]]
    return table


def one_funnel(funnels: Mapping[str, list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """Several sets' funnels as one table, with 0 for a fate that a set never met."""
    return with_every_fate([{"set": name} | row for name, table in funnels.items() for row in table])


def with_every_fate(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    fates = {name: 0 for row in rows for name in row}
    return [fates | row for row in rows]


class Refinery:
    """Collects a set's rows, round after round, each with its final fate."""

    def __init__(self, rules: ContentRules, similarity: float, judged: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
        self._rules, self._similarity, self._judged = rules, similarity, judged
        self._written: list[pd.DataFrame] = []
        self._parts: list[pd.DataFrame] = []

    def add(self, candidates: pd.DataFrame) -> None:
        """New rows may duplicate earlier ones, whose fates do not change. A judge sees each row once."""
        self._written.append(_screened(candidates.astype("str"), self._rules))
        written = pd.concat(self._written, ignore_index=True).astype("str")
        self._parts.append(self._judged(_deduplicated(written, self._similarity).tail(len(candidates))))

    @property
    def rows(self) -> pd.DataFrame:
        return pd.concat(self._parts)

    def kept_ids(self) -> set[str]:
        return {name for part in self._parts for name in part.loc[part["fate"] == KEPT, "id"]}


def _shingles(text: str) -> set[bytes]:
    """Runs of characters, which serve scripts without spaces too."""
    letters = re.sub(r"\W+", " ", text).strip()
    return {letters[i : i + 5].encode() for i in range(max(len(letters) - 4, 1))}


def _buckets(sketches: np.ndarray, similarity: float) -> np.ndarray:
    """A bucket per text and band. Bands are the widest in which texts that are this similar still meet."""
    width = max(w for w in range(1, 33) if w == 1 or (1 - similarity**w) ** (_PERMUTATIONS // w) <= 1 - _MINHASH_RECALL)
    bands = (sketches[:, start : start + width] for start in range(0, _PERMUTATIONS - width + 1, width))
    codes = [np.unique(band, axis=0, return_inverse=True)[1].ravel() for band in bands]
    return np.column_stack(codes) + np.arange(len(codes)) * len(sketches)


def near_duplicates(texts: Sequence[str], similarity: float) -> list[bool]:
    """Which texts are as similar (Jaccard) to an earlier one that was kept.

    MinHash finds candidates, and an exact check confirms them. A bucket remembers its latest text alone:
    a model's texts share stock phrases, so whole buckets would grow with the set and make this quadratic.
    """
    from datasketch import MinHash

    if not texts:
        return []
    sketches = np.empty((len(texts), _PERMUTATIONS), dtype=np.uint32)
    for row, sketch in enumerate(MinHash.generator(map(_shingles, texts), num_perm=_PERMUTATIONS, hashfunc=zlib.crc32)):
        sketches[row] = sketch.hashvalues

    def alike(a: int, b: int) -> bool:
        first, second = _shingles(texts[a]), _shingles(texts[b])
        return len(first & second) >= similarity * len(first | second)

    buckets = _buckets(sketches, similarity)
    latest, found = np.full(buckets.size, -1), []
    for row, its_buckets in enumerate(buckets):
        met = np.unique(latest[its_buckets])
        met = met[met >= 0]
        likely = met[(sketches[met] == sketches[row]).mean(axis=1) >= similarity - _SKETCH_ERROR]
        found.append(any(alike(row, other) for other in likely))
        if not found[-1]:
            latest[its_buckets] = row
    return found
