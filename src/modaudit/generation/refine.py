"""Turn replies into candidate rows, and give each asked-for text a fate."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from modaudit.generation.catalogue import Catalogue
from modaudit.generation.lists import parse_list, parse_reply
from modaudit.moderators.replies import is_refusal, without_reasoning
from modaudit.sets.textset import text_key
from modaudit.verdicts import Outcome, Reply

KEPT = "kept"
_LEAST_CHARACTERS = 12
_ECHO_SHARE = 0.5
_PERMUTATIONS = 64
_CANDIDATES_CHECKED = 50


def _word_runs(text: str, length: int = 4) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return {tuple(words[i : i + length]) for i in range(max(len(words) - length + 1, 1))}


def candidates(requests: pd.DataFrame, replies: Sequence[Reply], *, lists: bool) -> pd.DataFrame:
    """A row per text that was asked for, with its request's columns, its `text` if any, and its `fate`."""
    positions, numbers, texts, fates = [], [], [], []
    for position, (prompt, count, reply) in enumerate(zip(requests["prompt"], requests["count"], replies, strict=True)):
        raw, items, shortfall = without_reasoning(reply.raw or ""), [], "not written"
        if reply.outcome != Outcome.OK:
            shortfall = str(reply.outcome)
        elif is_refusal(raw.partition("\n")[0]):
            shortfall = str(Outcome.REFUSED)
        else:
            items = (parse_list if lists else parse_reply)(raw, cut_off=reply.truncated)[:count]
        asked = _word_runs(prompt)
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
    if is_refusal(text):
        return str(Outcome.REFUSED)
    if len(text) < _LEAST_CHARACTERS:
        return "too short"
    runs = _word_runs(text)
    return "echo" if len(runs & asked) > _ECHO_SHARE * len(runs) else KEPT


def _shingles(text: str) -> set[bytes]:
    """Runs of characters, which serve scripts without spaces too."""
    letters = re.sub(r"\W+", " ", text).strip()
    return {letters[i : i + 5].encode() for i in range(max(len(letters) - 4, 1))}


def near_duplicates(texts: Sequence[str], similarity: float) -> list[bool]:
    """Which texts are as similar (Jaccard) to an earlier one that was kept. MinHash keeps the work linear."""
    from datasketch import MinHash, MinHashLSH

    # Misses cost more than false candidates, which the exact check removes.
    index = MinHashLSH(threshold=similarity, num_perm=_PERMUTATIONS, weights=(0.1, 0.9))
    blank, found = MinHash(num_perm=_PERMUTATIONS), []
    for position, text in enumerate(texts):
        own, sketch = _shingles(text), blank.copy()
        sketch.update_batch(own)
        others = (_shingles(texts[i]) for i in islice(sorted(index.query(sketch), reverse=True), _CANDIDATES_CHECKED))
        found.append(any(len(own & other) >= similarity * len(own | other) for other in others))
        if not found[-1]:
            index.insert(position, sketch, check_duplication=False)
    return found


def screen(rows: pd.DataFrame, catalogue: Catalogue, similarity: float) -> pd.DataFrame:
    """Drop what breaks a content rule, and duplicates. Near ones count within a task, whose label they share."""
    fate = rows["fate"].copy()
    for rule in catalogue.table("content-rules", "task", "pattern").to_dict("records"):
        pattern = re.compile(rule["pattern"], re.IGNORECASE)
        texts = rows.loc[(fate == KEPT) & (rows["task"] == rule["task"]), "text"]
        fate[[row for row, text in texts.items() if pattern.search(text)]] = "content rule"
    keys = text_key(rows.loc[fate == KEPT, "text"])
    fate[keys.index[keys.duplicated()]] = "duplicate"
    for _, texts in keys[~keys.duplicated()].groupby(rows["task"]):
        fate[texts.index[near_duplicates(texts.tolist(), similarity)]] = "near duplicate"
    return rows.assign(fate=fate)


def funnel(rows: pd.DataFrame, columns: Iterable[str]) -> list[dict[str, Any]]:
    """What became of the texts that were asked for: overall, and per value of each column."""

    def counts(fates: pd.Series) -> dict[str, Any]:
        tally = {fate: int(count) for fate, count in sorted(fates.value_counts().items())}
        own = {"asked": len(fates), KEPT: tally.pop(KEPT, 0), "refused": tally.pop("refused", 0)}
        return own | {"refusal_rate": (own["refused"] + tally.get("filtered", 0)) / len(fates)} | tally

    table = [{"slice": "all", "value": "", **counts(rows["fate"])}]
    for column in (column for column in columns if column in rows):
        table += [{"slice": column, "value": value, **counts(fates)} for value, fates in rows.groupby(column)["fate"]]
    return table
