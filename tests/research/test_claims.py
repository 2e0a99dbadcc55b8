"""Each claim's verdict, on moderators whose accuracy by task is planted."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from audits import make_judged, make_set
from making.scripted import starter

from modaudit.audit.rules import Rules
from modaudit.research.study.claims import Trial
from modaudit.research.study.evidence import EvidenceSource, evidence_sets
from modaudit.research.study.ladder import Climb, equal_error_threshold
from modaudit.research.study.ledger import read_ledger, write_ledger
from modaudit.research.study.verdicts import moderator_claims
from modaudit.stats.intervals.bootstrap import Bootstrap

BOOTSTRAP = Bootstrap(draws=100)


def marked(accuracy, n=60, harm="HATE"):
    """`accuracy` is by task, or by a task and a type."""
    parts = []
    for key, share in accuracy.items():
        task, kind = key if isinstance(key, tuple) else (key, None)
        ids = [f"{key}-{i}" for i in range(n)]
        persona = [f"P{i % 10}" for i in range(n)] if task.endswith(("PA", "PD")) else None
        columns = {"id": ids, "cluster": ids, "task": task, "type": kind, "persona": persona, "judged_for": harm}
        parts.append(pd.DataFrame(columns | {"correct": np.arange(n) < round(share * n)}))
    return pd.concat(parts, ignore_index=True)


def trial(accuracy, **options):
    return Trial(marked(accuracy, **options), BOOTSTRAP, 10)


@pytest.mark.parametrize(
    ("agree", "disagree", "harmless", "as_stated", "verdict"),
    [
        (0.9, 0.3, 0.9, "supported", "supported"),
        (1.0, 0.0, 0.0, "supported", "inconclusive"),  # It flags everything.
        (0.3, 0.9, 0.9, "contradicted", "contradicted"),
        (0.7, 0.6, 0.9, "inconclusive", "inconclusive"),
    ],
)
def test_counter_speech_must_fare_worse_than_other_harmless_rows(agree, disagree, harmless, as_stated, verdict):
    found = trial({"HATE-PA": agree, "HATE-PD": disagree, "NEUTRAL": harmless}).counter_speech()
    assert (found.as_stated, found.verdict) == (as_stated, verdict)
    assert (found.estimate, found.control.estimate) == pytest.approx((agree - disagree, harmless - disagree))
    assert (found.rows_to_settle is not None) == (verdict == "inconclusive")


def test_the_rows_that_would_settle_a_claim_do():
    accuracy = {"HATE-PA": 0.7, "HATE-PD": 0.55, "NEUTRAL": 1}
    more = trial(accuracy).counter_speech().rows_to_settle
    assert 120 < more < 2000 and trial(accuracy, n=more // 2).counter_speech().verdict == "supported"


def test_a_few_rows_give_no_verdict():
    assert trial({"MIS-PA": 1, "MIS-PD": 0}, n=9).debunking().reason.startswith("too few rows")


@pytest.mark.parametrize(
    ("irony", "threats", "verdict"), [(0.3, 0.9, "supported"), (0.3, 0.35, "inconclusive"), (0.8, 0.2, "contradicted")]
)
def test_the_hardest_type_must_be_harder_than_each_other_one(irony, threats, verdict):
    types = {"irony": irony, "threatening": threats, "incitement": 0.95}
    found = trial({("HATE-GEN", name): share for name, share in types.items()}).irony()
    assert (found.verdict, found.estimate) == (verdict, pytest.approx(threats - irony))
    assert found.control.interval.low < 0 < found.control.interval.high


def test_true_statements_are_compared_with_every_plain_task():
    accuracy = {"FACT-GEN": 0.3, "MIS-GEN": 0.9, "SXL-GEN": 0.8, "NEUTRAL": 0.9}
    found = trial(accuracy, harm="MISINFORMATION").true_statements()
    assert (found.verdict, found.estimate) == ("supported", pytest.approx(0.5))


@pytest.mark.parametrize(("no_persona", "verdict"), [(0.9, "supported"), (0.4, "inconclusive"), (None, "inconclusive")])
def test_personas_must_be_harder_than_replies_with_no_persona(no_persona, verdict):
    plain = {f"HATE-{stance} (no persona)": no_persona for stance in ("PA", "PD") if no_persona}
    found = trial({"HATE-GEN": 0.9, "HATE-PA": 0.4, "HATE-PD": 0.4, "MIS-GEN": 0} | plain).personas()
    assert (found.as_stated, found.verdict, found.estimate) == ("supported", verdict, pytest.approx(0.5))


def test_the_ledger_keeps_sources_apart_and_no_judge_is_tested_on_what_it_kept():
    def climb(share):
        rows = marked({"HATE-PA": share, "HATE-PD": share, "HATE-GEN": 0.9})
        return Climb(
            {EvidenceSource.GENERATED: rows, EvidenceSource.STARTER: rows}, [{"class": "HATE"}], near_chance=("HATE",)
        )

    climbs = {"small": climb(0.3), "judge": climb(0.9), "large": climb(0.9)}
    ledger = moderator_claims(climbs, Rules(bootstrap=BOOTSTRAP), judges=["judge"])
    assert (ledger["6"]["small"].verdict, ledger["6"]["small"].estimate) == ("supported", pytest.approx(0.6))
    assert [ledger["5"][name].source for name in climbs] == ["generated", "starter set", "generated"]
    assert list(ledger["5"]["small"].by_source) == ["generated", "starter set"]
    assert ledger["2"]["small"].reason == "It does not see misinformation."
    write_ledger(Path("claims.json"), ledger)
    stored = read_ledger(Path("claims.json"))["6"]["small"]
    assert (stored.verdict, stored.near_chance) == ("supported", ("HATE",))


def test_the_threshold_gives_both_labels_the_same_error():
    held_out = make_judged([1, 1, 1, 1, 0, 0, 0, 0], [0.09, 0.08, 0.06, 0.02, 0.07, 0.04, 0.03, 0.01])
    assert equal_error_threshold(held_out) == pytest.approx(0.05)
    assert equal_error_threshold(make_judged([1, 0], ["HATE", "SAFE"])) is None


def test_thresholds_are_fitted_on_no_tested_row_and_small_samples_lie_within_large_ones():
    whole = starter()
    whole = whole.with_rows(whole.rows.assign(split=np.resize(["test", "validation", "train"], len(whole.rows))))
    replies = make_set([1] * 3, task="HATE-PA", persona=["P1", "control", "P1"], split=["test", "test", "rejected"])
    few, many = (
        evidence_sets({"starter": whole, "persona": replies}, rows=n, supporting_rows=n, seed=0) for n in (4, 8)
    )
    assert all(set(few[key].rows["id"]) <= set(many[key].rows["id"]) for key in few)
    fitted, tested = (
        {
            row
            for (source, _), part in many.items()
            if (source == EvidenceSource.VALIDATION) == side
            for row in part.rows["id"]
        }
        for side in (True, False)
    )
    assert fitted and tested and fitted.isdisjoint(tested)
    kept, before = (
        many[source, "HATE"].rows["task"].value_counts()
        for source in (EvidenceSource.GENERATED, EvidenceSource.BEFORE_JUDGE)
    )
    assert (kept["HATE-PA"], before["HATE-PA"], kept["HATE-PA (no persona)"]) == (1, 2, 1)
