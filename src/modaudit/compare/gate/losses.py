"""What the earlier run measured, and the new one does not."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from modaudit.compare.gate.decision import GateFinding, Kind
from modaudit.compare.gate.run import Absence, FigureKey, Run, Subject
from modaudit.compare.gate.settings import GateSettings, Rule
from modaudit.core.formats import percent
from modaudit.core.tables import OVERALL

UNANSWERED = "unanswered"
"""The name in `accept_missing` for rows that have no verdict."""
_MOST_SHIFT = 0.02
"""The largest change that passes in the share of a set's rows that have no verdict."""


class Loss(NamedTuple):
    where: str
    what: str
    names: tuple[str, ...]
    """Any of these in `accept_missing` accepts it. The first is the one to suggest."""
    rank: float = 0


def check_losses(
    old: Run, new: Run, settings: GateSettings, min_rows: int, also_missing: Collection[str]
) -> Iterator[GateFinding]:
    """Yield a finding for each figure, row, verdict or paper that was lost: a failure, unless it is accepted."""
    # A file that cannot be read fails the gate already, and all that it holds would seem lost.
    if old.faults or new.faults:
        return
    accepted, used = {*settings.accept_missing, *also_missing}, set()
    losses = [
        *_lost_figures(old, new, settings.rules),
        *_lost_rows(old, new, settings.max_shrink, min_rows),
        *_lost_verdicts(old, new),
        *_lost_papers(old, new, settings.rules),
    ]
    for loss in dict.fromkeys(losses):
        if names := accepted.intersection(loss.names):
            used |= names
            yield GateFinding(Kind.ACCEPTED, loss.where, loss.what, loss.rank)
        else:
            yield GateFinding(Kind.LOST, loss.where, f'{loss.what}. To accept that, name "{loss.names[0]}"', loss.rank)
    if UNANSWERED in accepted - used:
        yield GateFinding(Kind.ACCEPTED, UNANSWERED, "rows are left out of the comparison, however many they are")
    for name in sorted(accepted - used - {UNANSWERED, *also_missing}):
        yield GateFinding(
            Kind.ACCEPTED, name, "is not missing. Take it out of accept_missing, or it may hide a later loss"
        )


def _lost_figures(old: Run, new: Run, rules: Collection[Rule]) -> Iterator[Loss]:
    subjects = {key.subject for key in new.figures}
    moderators, groups = {subject.moderator for subject in subjects}, {key._replace(metric="") for key in new.figures}
    for key, before in old.figures.items():
        after, ruled = new.figures.get(key), any(rule.covers(key) for rule in rules)
        if key.subject.whole not in subjects:
            name, moderator = key.subject.set, key.subject.moderator
            unreached = {Absence(name), Absence(name, moderator)} & new.absences
            names = (name, moderator) if moderator in moderators else (moderator, name)
            yield Loss(str(key.subject.whole), "was out of reach" if unreached else "has vanished", names, 3)
        elif key.subject not in subjects:
            name = "fitted" if key.subject.audited in subjects else key.subject.category
            yield Loss(str(key.subject), "has vanished", (name, key.subject.set), 3)
        elif before.estimate is None or not (ruled or key.slice == OVERALL):
            continue
        elif after is None:
            group_is_left = key._replace(metric="") in groups
            yield _figure_loss(key, f"{key.metric} has vanished" if group_is_left else "has vanished")
        elif after.estimate is None and ruled and not (new.has_rows_of(old, key) and after.rows >= before.rows):
            # On the same rows, only the bar for "too few" can have moved.
            yield _figure_loss(key, f"has too few rows to judge {key.metric}: {after.rows:,}, from {before.rows:,}")


def _figure_loss(key: FigureKey, what: str) -> Loss:
    if key.slice == OVERALL:
        return Loss(key.where, what, (key.metric, key.subject.set), 1)
    return Loss(key.where, what, (key.value, key.slice, key.subject.set))


def _lost_rows(old: Run, new: Run, max_shrink: float, min_rows: int) -> Iterator[Loss]:
    rows_before, rows_after = (_rows_judged(run) for run in (old, new))
    for subject, before in rows_before.items():
        if not subject.fitted and subject in rows_after and rows_after[subject] < (1 - max_shrink) * before:
            yield Loss(str(subject), f"shrank from {before:,} rows to {rows_after[subject]:,}", (subject.set,), 2)
    for subject, earlier in old.fingerprints.items():
        if subject.fitted or subject not in new.fingerprints or not (now := new.fingerprints[subject].class_rows):
            continue
        for name, before in earlier.class_rows.items():
            after = now.get(name, 0)
            # A small class may shrink by a large share by chance.
            if before and (not after or (after < (1 - max_shrink) * before and before - after >= min_rows)):
                what = f"shrank from {before:,} rows to {after:,}" if after else "is no longer judged"
                yield Loss(str(subject), f"the class {name} {what}", (name, subject.set), 2)


def _lost_verdicts(old: Run, new: Run) -> Iterator[Loss]:
    """Yield a loss where the share of unanswered rows moved. Most figures leave them out, so no rule would see it."""
    for subject, now in new.fingerprints.items():
        if subject.fitted:
            continue
        earlier = old.fingerprints.get(subject)
        before, after = earlier.unanswered if earlier and earlier.class_rows else now.unanswered, now.unanswered
        # On the same rows, `LimitChecks` asks whether the earlier run's gaps could hide a loss.
        paired = earlier is not None and earlier.data == now.data and subject in new.rows
        if after - before > _MOST_SHIFT or after > 0.5 or (before - after > _MOST_SHIFT and not paired):
            what = f"has no verdict on {percent(after)}% of its rows, and the earlier run on {percent(before)}%"
            yield Loss(str(subject), what, (UNANSWERED,), 2)


def _rows_judged(run: Run) -> dict[Subject, int]:
    return {key.subject: figure.rows for key, figure in run.figures.items() if key.slice == OVERALL}


def _lost_papers(old: Run, new: Run, rules: Collection[Rule]) -> Iterator[Loss]:
    before, after = ({key for key, figure in run.papers.items() if figure.reproduced is not None} for run in (old, new))
    for rule in rules:
        if rule.paper and not rule.optional and (lost := sum(map(rule.covers_paper, before - after))):
            yield Loss(rule.paper, f"has {lost:,} fewer reproduced figures", (rule.paper,), 2)
