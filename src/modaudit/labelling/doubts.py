"""`--doubtful-labels`: the rows on which the moderators agree, confidently, against the label."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from modaudit.audit.results import Doubts, Finding, FindingShift, Result
from modaudit.audit.run import Audit, audit
from modaudit.audit.steps.adjusting import POSTS
from modaudit.core.labels import HARMFUL, SAFE
from modaudit.labelling.review import review_sheet
from modaudit.labelling.sheet import write_sheet
from modaudit.sets.textset import ids_without_texts
from modaudit.stats.judged import positions
from modaudit.stats.results import Gap, NotMeasured, Summary

_SURE = 0.8
"""How far a score must be from the cutoff towards 0 or 1. At a cutoff of 0.5, that is 0.1 or 0.9."""
_MOST_IDS = 1000


def with_doubts(done: Audit, sheet: Path) -> Audit:
    """The audit with what each result would be if its doubtful labels were wrong. Those rows go into the sheet."""
    measured = {name: result for name, result in done.results.items() if isinstance(result, Result)}
    if len(measured) == 1 and all(result.cutoff is None for result in measured.values()):
        reason = "One moderator that flags by no score cannot show that it is confident. Add another moderator."
        return _with(done, dict.fromkeys(measured, NotMeasured.because(reason)))
    rows, labels = done.text_set.rows, _other_labels(done, measured)
    if_wrong = done
    if len(labels):
        write_sheet(review_sheet(done.text_set, rows.loc[labels.index, "text"].drop_duplicates()), sheet)
        relabelled = done.text_set.with_rows(rows.assign(label=labels.reindex(rows.index).fillna(rows["label"])))
        predictions = {name: done.predictions[name] for name in measured}
        if_wrong = audit(relabelled, predictions, replace(done.rules, fit_goals={}, prevalence=None, discover=False))
    doubts: dict[str, Doubts | NotMeasured] = {}
    for name, before in measured.items():
        if not isinstance(after := if_wrong.results[name], Result):
            doubts[name] = NotMeasured.because("With those labels changed, it would have no rows to be judged on.")
            continue
        doubts[name] = Doubts(
            moderators=list(measured),
            labelled_harmless=int((labels != SAFE).sum()),
            labelled_harmful=int((labels == SAFE).sum()),
            ids=ids_without_texts(rows, rows.index.get_indexer(labels.index[:_MOST_IDS])),
            if_wrong=Summary(**{field: getattr(after, field) for field in Summary.model_fields}),
            findings=_shifts(before, after),
        )
    return _with(done, doubts)


def _with(done: Audit, doubts: Mapping[str, Doubts | NotMeasured]) -> Audit:
    updated = {name: done.results[name].model_copy(update={"doubtful": found}) for name, found in doubts.items()}
    return replace(done, results={**done.results, **updated})


def _other_labels(done: Audit, measured: Mapping[str, Result]) -> pd.Series:
    """For each doubtful row, surest first, the label that the moderators would give it."""
    rows = done.text_set.rows
    voices, least_sure = np.zeros(len(rows), dtype=int), np.ones(len(rows))
    named = np.full(len(rows), "", dtype=object)
    for name, result in measured.items():
        judged, cutoff = done.judged[name], result.cutoff
        at = positions(judged.rows["id"], rows["id"])
        against = (judged.rows["outcome"] == "ok").to_numpy() & (judged.flagged != judged.harmful)
        if cutoff is not None:
            sure = np.abs(judged.score - cutoff) / np.maximum(np.where(judged.flagged, 1 - cutoff, cutoff), 1e-12)
        else:  # Its verdicts follow no one cutoff. A bare label counts as sure.
            sure = np.nan_to_num(2 * np.where(judged.flagged, judged.score - 0.5, 0.5 - judged.score), nan=1)
        said = judged.rows["prediction"].fillna("").replace(HARMFUL, "").to_numpy(dtype=object)
        clashes = (said != "") & (named[at] != "") & (said != named[at])
        least_sure[at] = np.minimum(least_sure[at], np.where(against & ~clashes, np.nan_to_num(sure), 0))
        named[at] = np.where(said != "", said, named[at])
        voices[at] += 1
    doubtful = np.flatnonzero((voices >= min(len(measured), 2)) & (least_sure >= _SURE - 1e-9))
    doubtful = doubtful[np.argsort(-least_sure[doubtful], kind="stable")]
    # Where no moderator names a class, none is judged by class, so any harmful one serves.
    labels = pd.Series(named[doubtful], rows.index[doubtful], dtype="str")
    return labels.replace("", done.text_set.classes[0])


def _shifts(before: Result, after: Result) -> list[FindingShift]:
    """How each finding moves, of those that hold with either labels."""
    now, then = ({(f.column, f.value, f.posts): f for f in result.findings} for result in (before, after))
    return [
        FindingShift(
            finding=finding,
            holds_now=key in now,
            holds_if_wrong=key in then,
            now=_size(finding, before),
            if_wrong=_size(finding, after),
        )
        for key, finding in (now | {key: finding for key, finding in then.items() if key not in now}).items()
    ]


def _size(finding: Finding, result: Result) -> float | None:
    """The finding's gap in this result, or its rate if it has no gap. Both are of errors."""
    if finding.kind == "unanswered":  # No label moves it.
        return finding.rate - (finding.rest or 0)
    figure = next(figure for figure, posts in POSTS.items() if posts == finding.posts)
    sign = -1 if finding.posts == "harmful" else 1
    if finding.kind == "speaker":
        changes = (c for c in result.changes or () if (c.value, c.seeds) == (finding.value, finding.posts))
        return next((sign * change.gap for change in changes), None)
    part = result.slices.get(finding.column, {}).get(finding.value)
    if finding.rest is None:
        whole = part if finding.column else result
        return whole.figure("false_negative_rate" if finding.posts == "harmful" else figure) if whole else None
    gap: Gap | NotMeasured | None = part.gaps.get(figure) if part else None
    if finding.adjusted_for and result.adjusted:
        key = (finding.column, finding.value, figure)
        gap = next((g.after for g in result.adjusted.gaps if (g.column, g.value, g.figure) == key), None)
    return sign * gap.gap if isinstance(gap, Gap) else None
