"""The conditions that a set's columns give."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from modaudit.audit.results import Condition
from modaudit.audit.steps.discovery import disguises
from modaudit.audit.steps.discovery.traits import Candidate, ranges
from modaudit.reading import limits
from modaudit.reading.cells import read_groups
from modaudit.reading.meaning.identities import TAGGED
from modaudit.reading.meaning.other_columns import FEW_NUMBERS, as_numbers, descriptive_columns
from modaudit.reading.meaning.slices import is_address, word_count
from modaudit.reading.tables.table import name_words
from modaudit.sets.textset import TextSet
from modaudit.stats.comparisons.groups import groups_of
from modaudit.stats.judged import Judged, positions

_MOST_VALUES = 100
_SAMPLE = 20_000
_TEXTS_READ = 20
_SHORT_CODE = 2
"""So short a value starts many words by chance."""
_TEXT_NAMES = {"text", "word", "words", "keyword", "keywords", "term", "terms", "lemma", "title", "note", "notes"}
_TEXT_NAMES |= {"comment", "message", "body", "quote", "caption", "context", "parent", "hashtag", "hashtags", "query"}
_TEXT_NAMES |= {"replying", "replied", "subject", "bio", "address", "phone", "mail", "url"}
_PEOPLE = {
    "author",
    "user",
    "sender",
    "recipient",
    "poster",
    "account",
    "handle",
    "nickname",
    "name",
    "from",
    "to",
    "by",
}
_PEOPLE |= {"reporter", "reviewer", "annotator", "rater", "customer", "player", "login", "surname", "creator", "owner"}
_PARTS_OF_NAMES = {"screen", "display", "full", "first", "last", "real", "created", "posted", "reported", "reply", "in"}


@dataclass
class Columns:
    searched: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    candidates: list[Candidate] = field(default_factory=list)


def column_conditions(tested: TextSet, everyone: Mapping[str, Judged], min_rows: int) -> Columns:
    """The conditions that the set's columns offer, without those that give away the label or the verdict."""
    found, answers = Columns(), [_answers(tested, judged) for judged in everyone.values()]
    for name, column in descriptive_columns(tested).items():
        is_slice = name in tested.slices
        counts = (column.astype("str") if column.dtype == object else column).value_counts(dropna=False)
        if name == TAGGED or len(counts) < 2:
            continue
        numbers = as_numbers(column) if len(counts) > FEW_NUMBERS else None
        filled = counts[counts.index.notna() & (counts.index != "")]
        repeats = len(counts) <= limits.SLICE_VALUES.most and filled[filled >= min_rows].sum() >= 0.2 * filled.sum()
        reason = None if is_slice else disguises.by_name(name)
        if not (reason or is_slice or repeats or numbers is not None):
            reason = "its values hardly repeat"
        if len(found.searched) >= limits.SLICES.most:
            reason = f"only {limits.SLICES.most} columns are searched"
        if reason := reason or disguises.by_values(column, numbers, answers):
            found.left_out[name] = reason
            continue
        found.searched.append(name)
        if numbers is None or is_slice or len(counts) <= _MOST_VALUES:
            found.candidates += _values(name, column, None if is_slice else tested.rows["text"])
        if numbers is not None:
            for value, rows in [*ranges(numbers), ("no number", np.flatnonzero(np.isnan(numbers)))]:
                found.candidates.append((Condition(kind="column", name=name, value=value), rows))
    return found


def _answers(tested: TextSet, judged: Judged) -> disguises.VerdictColumns:
    answered = np.flatnonzero(judged.answered)
    at = np.random.default_rng(0).choice(answered, _SAMPLE, replace=False) if len(answered) > _SAMPLE else answered
    rows = positions(judged.rows["id"], tested.rows["id"])[at]
    return disguises.VerdictColumns(rows, judged.harmful[at], judged.flagged[at], judged.score[at])


def _values(name: str, column: pd.Series, texts: pd.Series | None) -> Iterator[Candidate]:
    """The commonest ones. A slice comes without `texts`: it has been read, and the outputs show its values anyway."""
    if texts is not None and column.dtype != object:
        cells = column.astype("str").fillna("")
        # A comma outside a list may be that of free text, whose parts could pass for names.
        column = read_groups(cells, several=not cells.drop_duplicates().str.contains(r"^[^\[].*,|^,|\n").any())
    groups = groups_of(column.to_frame("value"), "value")
    is_text = texts is not None and _holds_text(name, groups, texts)
    for value in sorted(groups, key=lambda value: -len(groups[value]))[:_MOST_VALUES]:
        if is_text or (texts is not None and (_is_phrase(value) or _is_quoted(value, groups[value], texts))):
            yield Condition(kind="column", name=name, value=None, quotation=value), groups[value]
        else:
            yield Condition(kind="column", name=name, value=value), groups[value]
    empty = np.ones(len(column), dtype=bool)
    for rows in groups.values():
        empty[rows] = False
    yield Condition(kind="column", name=name, value="(empty)"), np.flatnonzero(empty)


def _is_phrase(value: str) -> bool:
    return word_count(value) > 2 or len(value) > 40 or is_address(value)


def _is_quoted(value: str, rows: np.ndarray, texts: pd.Series) -> bool:
    """Whether most of its rows hold it at the start of a word, as they would the term that a filter matched."""
    word = re.compile(rf"(?<![a-z0-9]){re.escape(value.casefold())}" + "(?![a-z0-9])" * (len(value) <= _SHORT_CODE))
    sample = texts.iloc[rows[:: len(rows) // _TEXTS_READ + 1]]
    return sum(bool(word.search(text.casefold())) for text in sample) > len(sample) / 2


def _holds_text(name: str, groups: Mapping[str, np.ndarray], texts: pd.Series) -> bool:
    """By its name, because it has many phrases, or because it has many words that are taken from the texts."""
    words = set(name_words(name))
    names_people = bool(words & _PEOPLE) and words <= _PEOPLE | _PARTS_OF_NAMES
    if names_people or words & _TEXT_NAMES or sum(map(_is_phrase, groups)) > len(groups) / 5:
        return True
    quoted = sum(value.casefold() in texts.iloc[rows[0]].casefold() for value, rows in groups.items())
    return len(groups) > 20 and quoted > len(groups) / 2
