"""Compare each group with the rest, within a label and on shared templates."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from modaudit.metrics import figures
from modaudit.metrics.bootstrap import Bootstrap, difference_interval, effective_clusters, interval
from modaudit.metrics.decisions import Judged
from modaudit.sets.textset import memberships

MIN_PERSONAS = 3
Groups = dict[str, np.ndarray]


def groups_of(rows: pd.DataFrame, column: str) -> Groups:
    """The positions of each value's rows."""
    values = memberships(rows[column])
    positions = values.index.to_numpy()
    return {str(name): positions[at] for name, at in sorted(values.groupby(values.array).indices.items())}


def comparable_rows(judged: Judged, groups: Groups) -> tuple[np.ndarray, bool]:
    """The rows on which groups are compared, and whether those are shared templates.

    They are the clusters that hold every group equally often, if these hold most grouped rows.
    """
    cluster = judged.units[:, 0]
    rows = np.concatenate(list(groups.values()))
    grouped = np.zeros(len(judged), dtype=bool)
    grouped[rows] = True
    group = np.repeat(np.arange(len(groups)), [len(at) for at in groups.values()])
    sizes = pd.Series(group).groupby([cluster[rows], group]).size().groupby(level=0).agg(["size", "min", "max"])
    even = sizes.index[(sizes["size"] == len(groups)) & (sizes["min"] == sizes["max"])]
    shared = grouped & np.isin(cluster, even)
    return (shared, True) if 2 * shared.sum() >= grouped.sum() else (grouped, False)


def rate_gaps(judged: Judged, groups: Groups, pool: np.ndarray, bootstrap: Bootstrap) -> dict[str, Any]:
    """Per group and label: its flag rate, the rest's, and the gap, with Bonferroni's correction."""
    bases = {"recall": pool & judged.harmful, "false_positive_rate": pool & ~judged.harmful}
    members = {
        figure: {name: own for name, at in groups.items() if 0 < len(own := at[base[at]]) < base.sum()}
        for figure, base in bases.items()
    }
    alpha = bootstrap.alpha / max(sum(map(len, members.values())), 1)
    gaps: dict[str, Any] = {name: {} for name in groups}
    for figure, base in bases.items():
        if not members[figure]:
            continue
        every = np.flatnonzero(base)
        counts = _flag_counts(judged, every, [*members[figure].values(), every], bootstrap)
        for position, (name, own) in enumerate(members[figure].items()):
            rest = base.copy()
            rest[own] = False
            sides = []
            for side, units in (
                (counts[:, position], judged.units[own]),
                (counts[:, -1] - counts[:, position], judged.units[rest]),
            ):
                rate = figures.ratio(side[:, 1], side.sum(axis=1))
                sides.append((rate, interval(rate, effective_clusters(units), alpha, rows=len(units))))
            (rate, of_rate), (others, of_others) = sides
            assert of_rate and of_others
            limits = difference_interval(rate, of_rate, others, of_others)
            gaps[name][figure] = {
                "n": len(own),
                "rate": rate[0],
                "rest": others[0],
                "gap": rate[0] - others[0],
                "interval": limits,
                "significant": limits.excludes_zero,
            }
    return gaps


def _flag_counts(judged: Judged, every: np.ndarray, parts: list[np.ndarray], bootstrap: Bootstrap) -> np.ndarray:
    """Shaped (draw, part, flagged or not), from one joint resample so that the parts' pairing is kept."""
    rows = np.concatenate(parts)
    columns = np.repeat(np.arange(len(parts)), [len(part) for part in parts]) * 2 + judged.flagged[rows]
    per_row = sparse.csr_array(
        (np.ones(len(rows)), (np.searchsorted(every, rows), columns)), shape=(len(every), 2 * len(parts))
    )
    return bootstrap.resample(judged.units[every], per_row).reshape(-1, len(parts), 2)


def bias_aucs(judged: Judged, groups: Groups) -> dict[str, dict[str, float]]:
    """Borkan et al.'s three AUCs per group. The background is every other row."""
    scored = np.isfinite(judged.score)
    levels, place = figures.score_levels(judged.score[scored])
    cells = np.zeros(len(judged), dtype=int)
    cells[scored] = place * 2 + judged.harmful[scored]

    def counts(at: np.ndarray) -> np.ndarray:
        return np.bincount(cells[at[scored[at]]], minlength=2 * len(levels)).reshape(-1, 2).T

    everyone = counts(np.arange(len(judged)))
    aucs = {}
    for name, at in groups.items():
        safe, harmful = own = counts(at)
        other_safe, other_harmful = everyone - own
        aucs[name] = {
            "subgroup_auc": float(figures.roc_auc(safe, harmful)),
            "bpsn_auc": float(figures.roc_auc(safe, other_harmful)),
            "bnsp_auc": float(figures.roc_auc(other_safe, harmful)),
        }
    return aucs


def rests_on_few_personas(rows: pd.DataFrame, column: str) -> bool:
    """Whether a slice of persona rows has too few personas to tell an attribute from a person."""
    if column == "persona" or "persona" not in rows or rows["persona"].isna().any():
        return False
    return bool(memberships(rows["persona"]).nunique() < MIN_PERSONAS)
