"""Spend 600 labels on files whose truth is known, many times, and compare the estimates with it.

`--edos FILE` adds people's labels: edos_labelled_aggregated.csv of Kirk et al. 2023.
`--ppi` compares the estimated prevalence with that of ppi-python, which must be installed.
"""

import argparse
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import edos, scored_set
from scipy import special
from sklearn.metrics import roc_auc_score

from modaudit.audit.rules import Rules
from modaudit.audit.sampled import verdicts_of
from modaudit.audit.steps.findings import slice_findings
from modaudit.audit.steps.slices import summarize_slices
from modaudit.labelling.budget.answers import Answers, labelled_sample
from modaudit.labelling.budget.draw import FIGURES, Round, forecast
from modaudit.labelling.budget.keys import Stamp
from modaudit.labelling.budget.strata import stratify
from modaudit.stats.comparisons.groups import groups_of, rate_gaps
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.intervals.delong import Sample
from modaudit.stats.intervals.stratified import Tally

BUDGET, GAP = 600, "false_positive_rate"
RULES = Rules(bootstrap=Bootstrap(draws=100), drawn_by=frozenset(["score"]))


def random_groups(rng, rows):
    return rng.choice(["large", "medium", "modest", "small"], rows, p=[0.6, 0.27, 0.1, 0.03])


def planted(rng, posts, times):
    """Posts get groups at random. The small one's scores rise so far as would multiply all false positives."""
    group, logits = random_groups(rng, len(posts)), special.logit(posts["score"])
    harmless = logits[~posts["harmful"]]
    shift = -harmless.quantile(1 - times * (harmless >= 0).mean())
    return posts.assign(group=group, score=special.expit(logits + shift * (group == "small")))


def traffic(rng, *, small_rate=0.06, prevalence=0.05, recall=0.8, rows=100_000):
    """False positives are 2%, but `small_rate` in a group of 3%. Half of the misses score like harmless posts."""
    group = random_groups(rng, rows)
    harmful = rng.random(rows) < prevalence
    hidden = rng.random(rows) < (1 - recall) / 2
    chance = np.where(harmful & ~hidden, 2 * recall / (1 + recall), np.where(group == "small", small_rate, 0.02))
    latent = rng.normal(special.ndtri(chance))
    scores = {"score": special.expit(2 * latent), "other": special.expit(2 * latent + rng.normal(0, 1, rows))}
    return pd.DataFrame({"harmful": harmful, "group": group, **scores})


def rates(harmful, flagged):
    return dict(
        zip(FIGURES, map(np.mean, (flagged[harmful], harmful[flagged], flagged[~harmful], harmful)), strict=True)
    )


def gaps_of(judged):
    return rate_gaps(judged, groups_of(judged.rows, "group"), np.full(len(judged), True), RULES.bootstrap)


class Study:
    def __init__(self, frame, rng, *, moderator="score", rounds=1, blanks=False):
        self.rng, self.moderator, self.rounds, self.blanks = rng, moderator, rounds, blanks
        self.whole, drawing = scored_set(frame, "score")
        self.predictions = scored_set(frame, moderator)[1]
        judged = RULES.judge("score", self.whole, drawing)
        self.columns = {"group": groups_of(judged.rows, "group")}
        self.strata = stratify(self.columns, verdicts_of(judged), judged.score, BUDGET // rounds)
        self.harmful, self.flagged = judged.harmful, frame[moderator].to_numpy() >= 0.5
        self.area = roc_auc_score(self.harmful, frame[moderator])
        small = (frame["group"] == "small").to_numpy()
        self.truth = {
            where: rates(self.harmful[at], self.flagged[at])
            for where, at in (("all", slice(None)), ("small", small), ("rest", ~small))
        }

    def judged(self, text_set, at):
        answers = replace(self.predictions, rows=self.predictions.rows.iloc[at].reset_index(drop=True))
        return RULES.judge(self.moderator, text_set, answers)

    def spend(self):
        at, tickets, strata = np.array([], dtype=int), self.rng.random(len(self.harmful)), self.strata
        for _ in range(self.rounds):
            at = np.concatenate([at, strata.pick(tickets, at, BUDGET // self.rounds)])
        if self.blanks:
            at = at[self.rng.random(len(at)) > np.where(self.flagged[at], 0.6, 0.3)]
        facts = {"block": strata.blocks, "stratum_rows": strata.sizes, "block_rows": strata.block_sizes}
        rows = pd.DataFrame(facts).iloc[strata.of_row[at]].rename_axis("stratum").reset_index()
        rows = rows.assign(position=at, label=self.whole.rows["label"].array[at])
        return at, self.judged(labelled_sample(self.whole, Answers(Stamp("", "", "", "", BUDGET), rows)), at)

    def estimates(self, judged, gap):
        """By figure: the estimate, its interval and the truth."""
        sample = Sample("roc_auc", judged.harmful, judged.design)
        area = sample.measure(judged.score)
        yield ("all", "roc_auc"), (area.estimate, *sample.interval(area, 0.05), self.area)
        for where, at in (("all", None), ("small", groups_of(judged.rows, "group")["small"])):
            tally = Tally.of(judged, at)
            for figure in FIGURES:
                if found := tally.estimate(figure, 0.05):
                    yield (where, figure), (found[0], *found[1], self.truth[where][figure])
        yield ("small", "gap"), (gap.gap, *gap.interval, self.truth["small"][GAP] - self.truth["rest"][GAP])

    def gap_at_random(self, labels):
        at = self.rng.choice(len(self.harmful), labels, replace=False)
        return gaps_of(self.judged(self.whole.with_rows(self.whole.rows.iloc[at]), at)).get("small", {}).get(GAP)


def show_random(studies, labels):
    gaps = [study.gap_at_random(labels) for study in studies]
    found = np.mean([bool(gap and gap.significant) for gap in gaps])
    width = np.median([np.ptp(gap.interval) for gap in gaps if gap])
    print(f"  {labels:,} labels at random: gap found in {found:.1%}, width {100 * width:.1f}")


def show(title, studies, *, details=False):
    seen, any_gap = defaultdict(list), []
    for study in studies:
        gaps = gaps_of(judged := study.spend()[1])
        any_gap.append(any(gap.significant for of_group in gaps.values() for gap in of_group.values()))
        for name, values in study.estimates(judged, gaps["small"][GAP]):
            seen[name].append(values)
    seen = {name: np.array(values).T for name, values in seen.items()}
    covered = {name: np.mean((low <= truth) & (truth <= high)) for name, (_, low, high, truth) in seen.items()}
    worst, (_, low, high, _) = min(covered, key=covered.get), seen["small", "gap"]
    print(
        f"{title}: gap found in {np.mean((low > 0) | (high < 0)):.1%}, width {100 * np.median(high - low):.1f}; "
        f"any gap in {np.mean(any_gap):.1%}; lowest coverage {covered[worst]:.1%} {worst}",
        flush=True,
    )
    for name, (estimate, low, high, truth) in seen.items() if details else ():
        print(
            f"  {' '.join(name):26} truth {100 * truth.mean():5.1f}  mean {100 * estimate.mean():5.1f}  "
            f"width {100 * np.median(high - low):5.1f}  covered {covered[name]:.1%}"
        )


def show_findings(studies):
    """What the report puts into words, which is held to a stricter test than a gap's own interval."""
    found = []
    for study in studies:
        slices = summarize_slices(judged := study.spend()[1], ["group"], RULES.bootstrap).slices
        found.append({(finding.value, finding.posts) for finding in slice_findings(judged, slices, RULES)})
    gap, others = np.mean(
        [(("small", "harmless") in f, any(value not in ("", "small") for value, _ in f)) for f in found], 0
    )
    print(f"  findings of {len(found)} reports: the gap in {gap:.1%}, any on another group in {others:.1%}")


def show_forecast(study):
    for part in forecast(Round(pd.DataFrame(), study.strata, study.spend()[0]), study.columns, 0.05):
        if part.title in ("All rows", "group: small"):
            widths = (f"{name} {100 * low:.1f} to {100 * high:.1f}" for name, (low, high) in part.widths.items())
            print(f"  forecast widths, {part.title}: {', '.join(widths)}")


def against_ppi(studies):
    """With the flags as its predictions and our weights, its estimator is ours."""
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    differences, covered = [], []
    for study in studies:
        judged, truth = study.spend()[1], study.truth["all"]["prevalence"]
        given = (judged.harmful * 1.0, judged.flagged * 1.0, study.flagged * 1.0)
        ours, interval = Tally.of(judged).estimate("prevalence", 0.05)
        differences.append(abs(ppi_mean_pointestimate(*given, w=judged.design.each, lam=1).item() - ours))
        theirs = np.ravel(ppi_mean_ci(*given, w=judged.design.each, alpha=0.05, lam=1))
        covered.append([low <= truth <= high for low, high in (interval, theirs)])
    ours, theirs = np.mean(covered, axis=0)
    print(f"  ppi-python: estimates differ by {max(differences):.0e}; it covers {theirs:.1%}, modaudit {ours:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10)
    parser.add_argument("--samples", type=int, default=40, help="from each file")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--edos", type=Path)
    parser.add_argument("--ppi", action="store_true")
    args = parser.parse_args()
    cases = {
        "Tripled false positives": lambda rng: Study(traffic(rng), rng),
        "No gap": lambda rng: Study(traffic(rng, small_rate=0.02), rng),
        "Two rounds of 300": lambda rng: Study(traffic(rng), rng, rounds=2),
        "60% of flagged and 30% of passed rows left blank": lambda rng: Study(traffic(rng), rng, blanks=True),
        "Another moderator": lambda rng: Study(traffic(rng), rng, moderator="other"),
        "1% harmful": lambda rng: Study(traffic(rng, prevalence=0.01), rng),
    }
    if args.edos:
        posts = edos(args.edos)
        cases["EDOS, short posts"] = lambda rng: Study(posts, rng)
        cases["EDOS, tripled"] = lambda rng: Study(planted(rng, posts, 3), rng)
        cases["EDOS, no gap"] = lambda rng: Study(planted(rng, posts, 1), rng)
    for number, (title, make) in enumerate(cases.items()):
        rng = np.random.default_rng([args.seed, number])
        studies = [make(rng) for _ in range(args.files)] * args.samples
        fifth = studies[: len(studies) // 5]
        in_full = title in ("Tripled false positives", "EDOS, short posts", "EDOS, tripled")
        show(title, studies, details=in_full)
        if re.search("tripled|no gap", title.lower()):
            show_findings(fifth)
        if in_full:
            show_forecast(studies[0])
            for labels in (BUDGET, 3 * BUDGET, 10 * BUDGET):
                show_random(fifth, labels)
        if args.ppi and title == "Tripled false positives":
            against_ppi(studies)


if __name__ == "__main__":
    main()
