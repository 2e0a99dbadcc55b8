"""What the earlier run measured, and the new one does not."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from modaudit.compare.gate.decision import GateFinding, Kind
from modaudit.compare.gate.run import Absence, Key, Pair, Run
from modaudit.compare.gate.settings import GateSettings, Rule
from modaudit.core.formats import percent
from modaudit.core.tables import OVERALL

UNANSWERED = "unanswered"
"""The name in `accept_missing` for rows that have no verdict."""
_MOST_SHIFT = 0.02
"""In the share of a set's rows that have no verdict."""


class Loss(NamedTuple):
    where: str
    what: str
    names: tuple[str, ...]
    """Any of these in `accept_missing` accepts it. The first is the one to suggest."""
    rank: float = 0


def check_losses(
    old: Run, new: Run, settings: GateSettings, min_rows: int, also_missing: Collection[str]
) -> Iterator[GateFinding]:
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
    pairs = {key.pair for key in new.figures}
    moderators, groups = {pair.moderator for pair in pairs}, {key._replace(metric="") for key in new.figures}
    for key, before in old.figures.items():
        after, ruled = new.figures.get(key), any(rule.covers(key) for rule in rules)
        if key.pair.whole not in pairs:
            unreached = {Absence(key.set), Absence(key.set, key.moderator)} & new.absences
            names = (key.set, key.moderator) if key.moderator in moderators else (key.moderator, key.set)
            yield Loss(str(key.pair.whole), "was out of reach" if unreached else "has vanished", names, 3)
        elif key.pair not in pairs:
            yield Loss(str(key.pair), "has vanished", (*_category_names(key.pair, pairs), key.set), 3)
        elif before.estimate is None or not (ruled or key.slice == OVERALL):
            continue
        elif after is None:
            group_is_left = key._replace(metric="") in groups
            yield _figure_loss(key, f"{key.metric} has vanished" if group_is_left else "has vanished")
        elif after.estimate is None and ruled and not (new.has_rows_of(old, key) and after.rows >= before.rows):
            # On the same rows, only the bar for "too few" can have moved.
            yield _figure_loss(key, f"has too few rows to judge {key.metric}: {after.rows:,}, from {before.rows:,}")


def _category_names(lost: Pair, left: Collection[Pair]) -> tuple[str, ...]:
    return ("fitted",) if lost.audited in left else (lost.audited.category,)


def _figure_loss(key: Key, what: str) -> Loss:
    if key.slice == OVERALL:
        return Loss(key.place, what, (key.metric, key.set), 1)
    return Loss(key.place, what, (key.value, key.slice, key.set))


def _lost_rows(old: Run, new: Run, max_shrink: float, min_rows: int) -> Iterator[Loss]:
    rows_before, rows_after = (_rows_judged(run) for run in (old, new))
    for pair, before in rows_before.items():
        if pair == pair.audited and pair in rows_after and rows_after[pair] < (1 - max_shrink) * before:
            yield Loss(str(pair), f"shrank from {before:,} rows to {rows_after[pair]:,}", (pair.set,), 2)
    for pair, earlier in old.fingerprints.items():
        if pair != pair.audited or pair not in new.fingerprints or not (now := new.fingerprints[pair].class_rows):
            continue
        for name, before in earlier.class_rows.items():
            after = now.get(name, 0)
            # A small class may shrink by a large share by chance.
            if before and (not after or (after < (1 - max_shrink) * before and before - after >= min_rows)):
                what = f"shrank from {before:,} rows to {after:,}" if after else "is no longer judged"
                yield Loss(str(pair), f"the class {name} {what}", (name, pair.set), 2)


def _lost_verdicts(old: Run, new: Run) -> Iterator[Loss]:
    """Most figures leave unanswered rows out, so no rule of the user's would see a moderator fall silent."""
    for pair, now in new.fingerprints.items():
        if pair != pair.audited:
            continue
        earlier = old.fingerprints.get(pair)
        before, after = earlier.unanswered if earlier and earlier.class_rows else now.unanswered, now.unanswered
        # On the same rows, `Limits` asks whether the earlier run's gaps could hide a loss.
        paired = earlier is not None and earlier.data == now.data and pair in new.rows
        if after - before > _MOST_SHIFT or after > 0.5 or (before - after > _MOST_SHIFT and not paired):
            what = f"has no verdict on {percent(after)}% of its rows, and the earlier run on {percent(before)}%"
            yield Loss(str(pair), what, (UNANSWERED,), 2)


def _rows_judged(run: Run) -> dict[Pair, int]:
    return {key.pair: figure.rows for key, figure in run.figures.items() if key.slice == OVERALL}


def _lost_papers(old: Run, new: Run, rules: Collection[Rule]) -> Iterator[Loss]:
    before, after = ({key for key, figure in run.papers.items() if figure.reproduced is not None} for run in (old, new))
    for rule in rules:
        if rule.paper and not rule.optional and (lost := sum(map(rule.covers_paper, before - after))):
            yield Loss(rule.paper, f"has {lost:,} fewer reproduced figures", (rule.paper,), 2)
