"""Compare two audits, moderator by moderator and category by category, and list the rows whose verdict changed."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from modaudit.audit.results import Fitted, Result
from modaudit.audit.run import Audit
from modaudit.compare.diff.changes import Diff, ModeratorDiff, RowCounts, rate_changes
from modaudit.compare.matching import Matched, match, successors
from modaudit.core.errors import InputError, suggest
from modaudit.core.tables import CELL_CHARACTERS, spreadsheet_text
from modaudit.sets.textset import ANY, CONTEXT
from modaudit.stats.judged import Judged

Names = tuple[str, str]
"""A moderator's name in the old audit, and in the new one."""

Matches = dict[Names, dict[str, Matched]]
"""For each pair of moderators, their matched rows by category."""

_CHANGES = ("broken", "mended", "still wrong", "relabelled")


def match_audits(old: Audit, new: Audit, pairs: Sequence[Names] = ()) -> Matches:
    """Return the rows that each pair of moderators shares. Without `pairs`, moderators are matched by name."""
    for side, audit in (("old", old), ("new", new)):
        if not audit.text_set.labelled:
            raise InputError(
                f"The {side} audit has no labels, so no row of it is mended or broken. "
                "To see where two moderators disagree, give both to one `modaudit evaluate`."
            )
    pairs = _checked(pairs, old, new) if pairs else _by_name(old, new)
    return {names: _matched(old, new, names) for names in pairs}


def compare(old: Audit, new: Audit, matches: Matches | None = None) -> tuple[Diff, pd.DataFrame]:
    """Return the changes, and the rows whose verdict flipped."""
    matches = matches or match_audits(old, new)
    columns = list(dict.fromkeys([*new.text_set.slices, *old.text_set.slices]))
    diffs, tables = [], []
    for names, categories in matches.items():
        changes = rate_changes(categories, columns, new.rules)
        notes = [note for matched in categories.values() for note in matched.notes]
        diffs.append(
            ModeratorDiff(
                old=names[0],
                new=names[1],
                rows={category: _counts(matched) for category, matched in categories.items()},
                tests=sum(change.p_value is not None for change in changes),
                changes=changes,
                notes=list(dict.fromkeys([*notes, *_notes(old, new, names)])),
            )
        )
        whole = ANY if len(categories) > 1 else ""
        tables += [flipped_rows(names[1], name or whole, matched, columns) for name, matched in categories.items()]
    unpaired = [
        f"{name} of the {side} audit was not " + ("compared. See --pair." if name in audit.judged else "measured.")
        for at, (side, audit) in enumerate((("old", old), ("new", new)))
        for name in audit.results
        if name not in [names[at] for names in matches]
    ]
    flipped = pd.concat(tables, ignore_index=True)
    diff = Diff(confidence=new.rules.bootstrap.confidence, moderators=diffs, not_compared=unpaired)
    return diff, flipped if (flipped["category"] != "").any() or new.categories else flipped.drop(columns="category")


def _checked(pairs: Sequence[Names], old: Audit, new: Audit) -> list[Names]:
    for names in pairs:
        for side, audit, name in zip(("old", "new"), (old, new), names, strict=True):
            if name not in audit.judged:
                raise InputError(f"The {side} audit did not measure {name!r}. {suggest(name, audit.judged)}")
    return list(dict.fromkeys(pairs))


def _by_name(old: Audit, new: Audit) -> list[Names]:
    pairs = list(successors(old.results, new.results).items())
    if not (pairs := [names for names in pairs if names[0] in old.judged and names[1] in new.judged]):
        raise InputError(
            f"The old audit measured {', '.join(old.judged)}, and the new one {', '.join(new.judged)}. "
            "Say which to compare, with --pair OLD_NAME NEW_NAME."
        )
    return pairs


def _parts(audit: Audit, name: str) -> dict[str, Audit]:
    """Return the audit of each target on which the moderator was measured. In diff.json, `ANY` has the empty name."""
    return {"" if target == ANY else target: part for target, part in audit.by_target.items() if name in part.judged}


def _matched(old: Audit, new: Audit, names: Names) -> dict[str, Matched]:
    before, after = _parts(old, names[0]), _parts(new, names[1])
    found = {
        category: match(before[category].judged[names[0]], part.judged[names[1]])
        for category, part in after.items()
        if category in before
    }
    if not any(len(matched.new) for matched in found.values()):
        raise InputError("The audits share no text. Audit both moderators on the same file.")
    if all(matched.relabelled.all() for matched in found.values()):
        raise InputError("Every text that the audits share has another label in each. Check how labels were read.")
    return found


def _counts(matched: Matched) -> RowCounts:
    old, new, kept = matched.old, matched.new, ~matched.relabelled
    return RowCounts(
        compared=int(kept.sum()),
        only_old=matched.only_old,
        only_new=matched.only_new,
        relabelled=int(matched.relabelled.sum()),
        broken_by_no_verdict=int((kept & old.correct & ~new.answered).sum()),
        mended_from_no_verdict=int((kept & ~old.answered & new.correct).sum()),
    )


def _notes(old: Audit, new: Audit, names: Names) -> Iterator[str]:
    before, after = _parts(old, names[0]), _parts(new, names[1])
    if unshared := sorted(before.keys() ^ after.keys()):
        yield f"Only one audit measured {', '.join(unshared)}, so the roll-ups are not of the same categories."
    for category in (category for category in after if category in before):
        was, now = before[category].results[names[0]], after[category].results[names[1]]
        assert isinstance(was, Result) and isinstance(now, Result)
        if None not in (was.cutoff, now.cutoff) and was.cutoff != now.cutoff:
            start, end = (one.in_file_units.threshold if one.in_file_units else one.cutoff for one in (was, now))
            if start != end:
                yield f"The threshold{f' of {category}' * bool(category)} went from {start!r} to {end!r}."
        if isinstance(was.fitted, Fitted) or isinstance(now.fitted, Fitted):
            yield "The verdicts are not those at a fitted threshold. To compare those, pass it to --threshold."
    if old.rules.filtered_is_flagged != new.rules.filtered_is_flagged:
        yield "Only one audit counts a content filter's block as a flag."


def flipped_rows(moderator: str, category: str, matched: Matched, columns: Sequence[str]) -> pd.DataFrame:
    """Return the rows whose verdict changed, with the broken ones first."""
    kinds = np.select([matched.relabelled, matched.old.correct, matched.new.correct], [3, 0, 1], 2)
    at = np.flatnonzero(matched.old.predicted != matched.new.predicted)
    at = at[np.argsort(kinds[at], kind="stable")]
    old, new = matched.old.take(at), matched.new.take(at)
    table = pd.DataFrame(
        {
            "moderator": moderator,
            "category": category,
            "change": np.array(_CHANGES)[kinds[at]],
            **new.rows.filter(["id", "row", "text", CONTEXT, "label"]),
            "old_label": old.rows["label"],
            "old_verdict": _verdicts(old),
            "new_verdict": _verdicts(new),
            "old_score": old.score,
            "new_score": new.score,
        }
    )
    for column in columns:
        if (rows := matched.rows_with(column)) is not None:
            table[f"{column} (input)" if column in table else column] = rows[column].take(at).reset_index(drop=True)
    return table


def _verdicts(judged: Judged) -> pd.Series:
    return judged.rows["prediction"].where(judged.answered, "no verdict: " + judged.rows["outcome"].astype("str"))


def write_flipped(path: Path, table: pd.DataFrame) -> None:
    """Write the rows as CSV in which no cell is a formula. A byte order mark tells Excel that it is UTF-8."""
    safe = table.map(_cell).rename(columns=spreadsheet_text)
    safe.to_csv(path, index=False, encoding="utf-8-sig", quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def _cell(value: object) -> object:
    if isinstance(value, list | np.ndarray):
        value = "; ".join(map(str, value))
    if not isinstance(value, str):
        return value
    return spreadsheet_text(value[:CELL_CHARACTERS] + "…" * (len(value) > CELL_CHARACTERS))
