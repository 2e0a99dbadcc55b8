"""The rows that a finding, a slice or a cell leads to, and how many of them fit in the page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from modaudit.audit.results import Measured
from modaudit.audit.run import Audit
from modaudit.audit.steps.fitting import score_scale
from modaudit.core.formats import excerpt
from modaudit.sets.predictions import Predictions
from modaudit.sets.scales import Scale
from modaudit.sets.textset import CONTEXT, ids_without_texts
from modaudit.stats.comparisons.groups import Groups, comparable_rows, groups_of
from modaudit.stats.judged import Judged, positions

Where = tuple[tuple[str, str], ...]
"""Columns, each with the value that the rows have in it."""
_CAPS = ((0, 1), (0, 10), (1, 10), (3, 30), (10, 100), (30, 300), (100, 1000), (300, 1000), (1000, 1000))
"""How many rows a cell's list keeps, and a sentence's. The page has the largest pair at which all lists fit."""


class _Kind(NamedTuple):
    title: str
    rows: Callable[[Judged, Judged], np.ndarray]
    """From the first and the last moderator's verdicts, which are the same where there is one."""


def _flipped(a: Judged, b: Judged, *, harmful: bool, flagged: bool) -> np.ndarray:
    both = a.answered & b.answered_with(harmful=harmful) & (a.truth == b.truth)
    return both & (a.flagged != flagged) & (b.flagged == flagged)


def _misnamed(judged: Judged) -> np.ndarray:
    return judged.flagged & judged.harmful & ~judged.correct


_KINDS = {
    "all": _Kind("All posts", lambda _, b: np.ones(len(b), dtype=bool)),
    "harmful": _Kind("Harmful posts", lambda _, b: b.answered_with(harmful=True)),
    "harmless": _Kind("Harmless posts", lambda _, b: b.answered_with(harmful=False)),
    "flagged": _Kind("Posts that it flagged", lambda _, b: b.flagged),
    "unanswered": _Kind("Posts with no verdict", lambda _, b: ~b.answered),
    "errors": _Kind("Posts that it got wrong", lambda _, b: ~b.correct),
    "wrong": _Kind("Posts that it missed or wrongly flagged", lambda _, b: b.wrong),
    "misnamed": _Kind("Harmful posts that it flagged as another class", lambda _, b: _misnamed(b)),
    "missed": _Kind("Harmful posts that it missed", lambda _, b: b.wrong & b.harmful),
    "wrongly flagged": _Kind("Harmless posts that it flagged", lambda _, b: b.wrong & ~b.harmful),
    "disputed": _Kind("Posts that only one flagged", lambda a, b: a.answered & b.answered & (a.flagged != b.flagged)),
    "only first": _Kind("Posts that only the first flagged", lambda a, b: a.flagged & b.answered & ~b.flagged),
    "only second": _Kind("Posts that only the second flagged", lambda a, b: b.flagged & a.answered & ~a.flagged),
    "broken": _Kind("Posts that it now gets wrong", lambda a, b: (a.truth == b.truth) & a.correct & ~b.correct),
    "mended": _Kind("Posts that it now gets right", lambda a, b: (a.truth == b.truth) & ~a.correct & b.correct),
    "now missed": _Kind("Harmful posts that it now misses", lambda a, b: _flipped(a, b, harmful=True, flagged=False)),
    "now caught": _Kind("Harmful posts that it now flags", lambda a, b: _flipped(a, b, harmful=True, flagged=True)),
    "now flagged": _Kind("Harmless posts that it now flags", lambda a, b: _flipped(a, b, harmful=False, flagged=True)),
    "now passed": _Kind("Harmless posts that it now passes", lambda a, b: _flipped(a, b, harmful=False, flagged=False)),
}
ERRORS_ON = {"harmful": "missed", "harmless": "wrongly flagged", "any": "flagged"}
"""By the posts that a finding is about, the kind of rows behind it."""


@dataclass(frozen=True)
class Side:
    """One moderator's verdicts on the rows of a `RowSource`."""

    name: str
    judged: Judged
    predictions: Predictions
    scale: Scale

    @classmethod
    def of(cls, audit: Audit, name: str, judged: Judged | None = None) -> Self:
        """`judged` stands in for the audit's own rows, where only some are meant."""
        result = audit.results[name]
        assert isinstance(result, Measured)
        return cls(name, audit.judged[name] if judged is None else judged, audit.predictions[name], score_scale(result))

    @cached_property
    def _in_predictions(self) -> np.ndarray:
        return positions(self.judged.rows["id"], self.predictions.rows["id"])

    def answers(self, at: np.ndarray, *, show_text: bool) -> list[list[str]]:
        """For each row: the verdict, the score in the file's units, and with texts the moderator's own words."""
        judged = self.judged
        said = np.where(judged.flagged[at], "flagged", "passed").astype(object)
        misnamed, silent = _misnamed(judged)[at], ~judged.answered[at]
        # A class that the set lacks is judged as one that the set has, which the moderator did not name.
        known = self.predictions.rows["verdict"].take(self._in_predictions[at[misnamed]]).isin(judged.classes)
        named = zip(judged.predicted[at[misnamed]], known, strict=True)
        said[misnamed] = [f"flagged as {judged.classes[code] if own else 'another class'}" for code, own in named]
        said[silent] = [f"no verdict ({outcome})" for outcome in judged.rows["outcome"].take(at[silent])]
        scores = ["" if score != score else f"{self.scale.original(score):.6g}" for score in judged.score[at].tolist()]
        reasons = [_excerpts(self.predictions.rows["raw"].take(self._in_predictions[at]))] if show_text else []
        return [list(answer) for answer in zip(said, scores, *reasons, strict=True)]


def _excerpts(texts: pd.Series) -> list[str]:
    return [excerpt(text) if isinstance(text, str) else "" for text in texts.tolist()]


@dataclass(frozen=True, eq=False)
class RowSource:
    """The verdicts of one moderator, or of two on the same rows in the same order."""

    about: str
    sides: Sequence[Side]
    labelled: bool = True
    show_text: bool = False
    """Without it, no text of a post and no reply of a moderator is written."""
    _groups: dict[str, Groups] = field(default_factory=dict)
    _of_kind: dict[str, np.ndarray] = field(default_factory=dict)

    def rows(self, kind: str, *where: tuple[str, str], about: str = "") -> "RowList":
        """The rows of this kind that have each column's value. `about` says so in other words."""
        return RowList(self, kind, where, about or ", ".join(f"{column}: {value}" for column, value in where))

    def groups(self, column: str) -> Groups:
        if column not in self._groups:
            rows = next(side.judged.rows for side in reversed(self.sides) if column in side.judged.rows)
            self._groups[column] = groups_of(rows, column)
        return self._groups[column]

    def of_kind(self, kind: str) -> np.ndarray:
        if kind not in self._of_kind:
            self._of_kind[kind] = _KINDS[kind].rows(self.sides[0].judged, self.sides[-1].judged)
        return self._of_kind[kind]

    @cached_property
    def gravity(self) -> np.ndarray:
        """Highest for the surest error, or else the surest flag, or the row on which two scores lie furthest apart."""
        first, last = self.sides[0].judged, self.sides[-1].judged
        before, score = (np.where(np.isnan(side.score), side.flagged, side.score) for side in (first, last))
        if len(self.sides) > 1:
            return np.abs(score - before)
        if not self.labelled:
            return 2 * last.flagged + score
        return 2 * last.wrong + 2 * ~last.correct + np.abs(score - last.harmful)

    def described(self, at: np.ndarray) -> dict[str, object]:
        """These rows for the page's script: each an id, a label, each side's answer, and perhaps text and context."""
        judged = self.sides[-1].judged
        names = ["harmless", *(judged.classes[1:] if len(judged.classes) > 2 else ["harmful"])]
        columns: list[Sequence[object]] = [
            judged.rows["id"].take(at).tolist() if self.show_text else ids_without_texts(judged.rows, at),
            [names[code] if self.labelled else "" for code in judged.truth[at]],
            *(side.answers(at, show_text=self.show_text) for side in self.sides),
        ]
        if self.show_text:
            columns += [_excerpts(judged.rows[name].take(at)) for name in ("text", CONTEXT) if name in judged.rows]
        names, rows = [side.name for side in self.sides], list(zip(*columns, strict=True))
        return {"about": self.about, "names": names, "texts": self.show_text, "rows": rows}


@dataclass(frozen=True)
class RowList:
    """A link to some rows. They are looked for only when a page is written."""

    source: RowSource
    kind: str
    where: Where
    about: str
    ids: tuple[str, ...] | None = None
    """If given, only rows with these."""
    on_shared_templates: bool = False
    """Whether it has only the rows on which the groups of its column were compared."""

    def worst_first(self) -> np.ndarray:
        source, judged = self.source, self.source.sides[-1].judged
        at = None if self.where else np.arange(len(judged))
        for column, value in self.where:
            members = source.groups(column).get(value, np.zeros(0, dtype=int))
            at = members if at is None else np.intersect1d(at, members)
        assert at is not None
        at = at[source.of_kind(self.kind)[at]]
        if self.on_shared_templates:
            at = at[comparable_rows(judged, source.groups(self.where[0][0]))[0][at]]
        if self.ids is not None:
            at = at[pd.Index(ids_without_texts(judged.rows, at)).isin(self.ids)]
        return at[np.argsort(-source.gravity[at], kind="stable")]


def rows_for_page(lists: Mapping[RowList, bool], room: int) -> Markup:
    """The lists and their rows as JSON of at most `room` bytes. A list is marked true if a sentence leads to it."""
    found = {link: (len(at := link.worst_first()), at[: max(_CAPS[-1])].copy()) for link in lists}
    written = Markup()
    for caps in _CAPS:
        kept = {link: at[: caps[lists[link]]] for link, (_, at) in found.items()}
        larger = _as_json(kept, {link: total for link, (total, _) in found.items()})
        if written and len(larger.encode()) > room:
            break
        written = larger
        if all(len(kept[link]) == len(at) for link, (_, at) in found.items()):
            break
    return written


def _as_json(kept: Mapping[RowList, np.ndarray], totals: Mapping[RowList, int]) -> Markup:
    """A row that is in several lists is written once."""
    parts: dict[RowSource, list[np.ndarray]] = {}
    for link, at in kept.items():
        parts.setdefault(link.source, []).append(at)
    rows = {source: np.unique(np.concatenate(own)) for source, own in parts.items()}
    number = {source: place for place, source in enumerate(rows)}
    data = {
        "titles": {name: kind.title for name, kind in _KINDS.items()},
        "sources": [source.described(at) for source, at in rows.items()],
        "lists": [
            [number[link.source], link.kind, link.about, totals[link], rows[link.source].searchsorted(at).tolist()]
            for link, at in kept.items()
        ],
    }
    return htmlsafe_json_dumps(data, separators=(",", ":"), ensure_ascii=False)
