"""Compare each group with the rest, within a label and on shared templates."""

import numpy as np
import pandas as pd
from scipy import sparse

from modaudit.sets.textset import REPEAT, memberships
from modaudit.stats import metrics
from modaudit.stats.intervals.bootstrap import Bootstrap, difference_interval, interval_on
from modaudit.stats.intervals.stratified import group_gap_interval
from modaudit.stats.judged import Judged
from modaudit.stats.results import Gap

MIN_PERSONAS = 3
_NEGLIGIBLE_SHARE = 0.01
"""Without so small a group, the rest has as many clusters as the whole, and is not counted again."""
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
    cluster = pd.factorize(judged.rows["cluster"])[0] if REPEAT in judged.rows else judged.design.clusters
    rows = np.concatenate(list(groups.values()))
    grouped = np.zeros(len(judged), dtype=bool)
    grouped[rows] = True
    if cluster.max() + 1 == len(judged) and len(rows) < len(groups) * grouped.sum() / 2:
        return grouped, False  # Rows are their own clusters, and few can hold every group.
    group = np.repeat(np.arange(len(groups)), [len(at) for at in groups.values()])
    sizes = pd.Series(group).groupby([cluster[rows], group]).size().groupby(level=0).agg(["size", "min", "max"])
    even = sizes.index[(sizes["size"] == len(groups)) & (sizes["min"] == sizes["max"])]
    shared = grouped & np.isin(cluster, even)
    return (shared, True) if 2 * shared.sum() >= grouped.sum() else (grouped, False)


def rate_gaps(judged: Judged, groups: Groups, pool: np.ndarray, bootstrap: Bootstrap) -> dict[str, dict[str, Gap]]:
    """Each group's gap to the rest in recall and in false positives, with Bonferroni's correction."""
    bases = {
        "recall": pool & judged.answered_with(harmful=True),
        "false_positive_rate": pool & judged.answered_with(harmful=False),
    }
    sizes = {figure: base.sum() for figure, base in bases.items()}
    members = {
        figure: {name: rows for name, at in groups.items() if 0 < len(rows := at[base[at]]) < sizes[figure]}
        for figure, base in bases.items()
    }
    alpha = bootstrap.alpha / max(sum(map(len, members.values())), 1)
    gaps: dict[str, dict[str, Gap]] = {name: {} for name in groups}
    for figure, base in bases.items():
        if not members[figure]:
            continue
        every = np.flatnonzero(base)
        counts = _flag_counts(judged, every, [*members[figure].values(), every], bootstrap)
        of_all = judged.design.of_label(base)
        for position, (name, rows) in enumerate(members[figure].items()):
            of_group, of_rest = judged.design[groups[name]].of_label(base[groups[name]]), of_all
            if counts[0, position].sum() > _NEGLIGIBLE_SHARE * counts[0, -1].sum():
                rest = pool.copy()
                rest[groups[name]] = False
                of_rest = judged.design[rest].of_label(base[rest])
            sides = []
            for side, design in ((counts[:, position], of_group), (counts[:, -1] - counts[:, position], of_rest)):
                rate = metrics.ratio(side[:, 1], side.sum(axis=1))
                sides.append((rate, interval_on(design, rate, alpha)))
            (rate, of_rate), (others, of_others) = sides
            assert of_rate and of_others
            limits = difference_interval(rate, of_rate, others, of_others)
            if judged.design.strata:
                limits = group_gap_interval(judged, groups[name], pool, figure, alpha) or limits
            gaps[name][figure] = Gap(
                n=len(rows),
                n_rest=len(every) - len(rows),
                rate=rate[0],
                rest=others[0],
                gap=rate[0] - others[0],
                interval=limits,
                significant=bool(limits.excludes_zero),
            )
    return gaps


def _flag_counts(judged: Judged, every: np.ndarray, parts: list[np.ndarray], bootstrap: Bootstrap) -> np.ndarray:
    """Counts shaped (draw, part, flagged or not), from one joint resample so that the parts stay paired."""
    rows = np.concatenate(parts)
    columns = np.repeat(np.arange(len(parts)), [len(part) for part in parts]) * 2 + judged.flagged[rows]
    per_row = sparse.csr_array(
        (np.ones(len(rows)), (np.searchsorted(every, rows), columns)), shape=(len(every), 2 * len(parts))
    )
    return bootstrap.resample(judged.design[every], per_row).reshape(-1, len(parts), 2)


def bias_aucs(judged: Judged, groups: Groups) -> dict[str, dict[str, float]]:
    """Borkan et al.'s three AUCs per group. The background is every other row."""
    scored, each = np.isfinite(judged.score), judged.design.each
    place = np.zeros(len(judged), dtype=int)
    place[scored] = metrics.score_levels(judged.score[scored])[1]

    def counts(at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The levels that these rows have, and their safe and harmful rows at each."""
        at = at[scored[at]]
        levels, level = np.unique(place[at], return_inverse=True)
        return levels, np.bincount(level * 2 + judged.harmful[at], each[at], 2 * len(levels)).reshape(-1, 2).T

    all_safe, all_harmful = counts(np.arange(len(judged)))[1]
    harmful_above, safe_below = np.cumsum(all_harmful) - all_harmful / 2, np.cumsum(all_safe[::-1])[::-1] - all_safe / 2
    totals, aucs = np.array([all_safe.sum(), all_harmful.sum()]), {}
    for name, at in groups.items():
        levels, (safe, harmful) = counts(at)
        # Pairs in the right order: with any row, less those within the group.
        within = safe @ (np.cumsum(harmful) - harmful / 2)
        right = np.array([within, safe @ harmful_above[levels] - within, harmful @ safe_below[levels] - within])
        # Weights leave rounding errors where a group holds every row of a label.
        other_safe, other_harmful = np.where((left := totals - [safe.sum(), harmful.sum()]) < 0.5, 0, left)
        pairs = np.array([safe.sum() * harmful.sum(), safe.sum() * other_harmful, other_safe * harmful.sum()])
        aucs[name] = dict(
            zip(("subgroup_auc", "bpsn_auc", "bnsp_auc"), metrics.ratio(right, pairs).tolist(), strict=True)
        )
    return aucs


def rests_on_few_personas(rows: pd.DataFrame, column: str) -> bool:
    """Whether a slice of persona rows has too few personas to tell an attribute from a person."""
    if column == "persona" or "persona" not in rows or rows["persona"].isna().any():
        return False
    return bool(memberships(rows["persona"]).nunique() < MIN_PERSONAS)
