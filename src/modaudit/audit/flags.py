"""What can be said without labels: how often each slice is flagged, and where two moderators disagree."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from modaudit.audit.results import Disagreement, FlagRate, FlagSlice, SlicedDisagreement
from modaudit.audit.rules import Rules
from modaudit.core.verdicts import Outcome
from modaudit.metrics.agreement import cohen_kappa
from modaudit.metrics.bootstrap import Bootstrap, rate_with_interval
from modaudit.metrics.decisions import Judged
from modaudit.metrics.groups import Groups, rate_gaps
from modaudit.metrics.results import Gap


def flag_rate(judged: Judged, at: np.ndarray, rules: Rules) -> FlagRate:
    answered, outcomes = at[judged.answered[at]], judged.rows["outcome"].take(at).value_counts()
    rate = rate_with_interval(judged.flagged[answered], judged.units[answered], rules.bootstrap, "rate")
    return FlagRate(
        n=len(at),
        n_answered=len(answered),
        n_flagged=int(judged.flagged[answered].sum()),
        flag_rate=rate["rate"],
        intervals={"flag_rate": rate["interval"]},
        too_few_rows=["flag_rate"] if 0 < len(answered) < rules.min_rows else [],
        outcomes={str(outcome): int(outcomes.get(outcome, 0)) for outcome in Outcome},
        truncated=int(judged.rows["truncated"].take(at).sum()),
    )


def flag_gaps(judged: Judged, groups: Groups, sound: Iterable[str], bootstrap: Bootstrap) -> dict[str, Gap]:
    """Each sound group's flag rate against the other groups'."""
    pool = np.zeros(len(judged), dtype=bool)
    pool[np.concatenate(list(groups.values()))] = True
    # With no labels no row is harmful, so the rate of flags is what `rate_gaps` calls false positives.
    gaps = rate_gaps(judged, {value: groups[value] for value in sound}, pool, bootstrap)
    return {value: gap["false_positive_rate"] for value, gap in gaps.items() if gap}


def flags_by_group(judged: Judged, groups: Groups, rules: Rules) -> dict[str, FlagSlice]:
    sound = {value: at for value, at in groups.items() if judged.answered[at].sum() >= rules.min_rows}
    gaps = flag_gaps(judged, groups, sound, rules.bootstrap)
    return {
        value: FlagSlice(
            **dict(flag_rate(judged, at, rules)),
            too_small=value not in sound,
            gaps={"flag_rate": gaps[value]} if value in gaps else {},
        )
        for value, at in groups.items()
    }


def disagreement(this: Judged, other: Judged, slices: Mapping[str, Groups], rules: Rules) -> SlicedDisagreement:
    def among(at: np.ndarray) -> Disagreement:
        at = at[this.answered[at] & other.answered[at]]
        first, second, units = this.flagged[at], other.flagged[at], this.units[at]
        return Disagreement(
            **rate_with_interval(first != second, units, rules.bootstrap, "rate"),
            only_this=int((first & ~second).sum()),
            only_other=int((second & ~first).sum()),
            both=int((first & second).sum()),
            kappa=cohen_kappa(pd.Series(first), pd.Series(second), units.weights),
            too_small=len(at) < rules.min_rows,
        )

    parts = {column: {value: among(at) for value, at in groups.items()} for column, groups in slices.items()}
    return SlicedDisagreement(**dict(among(np.arange(len(this)))), slices=parts)


def disputed(judged: Mapping[str, Judged]) -> np.ndarray:
    """The rows that some moderator flags and another passes."""
    passed = np.any([rows.predicted == 0 for rows in judged.values()], axis=0)
    return passed & np.any([rows.flagged for rows in judged.values()], axis=0)
