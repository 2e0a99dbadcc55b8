"""Short runs of the simulations in benchmarks/false_findings.py."""

import numpy as np
import pytest
from audits import make_set
from simulations import persona_p_value, speaker_findings

from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.compose.composer import Composer


def persona_findings(runs, **options):
    return np.mean([persona_p_value(seed, **options) < 0.05 for seed in range(runs)])


def test_the_paired_test_allows_for_which_personas_were_drawn():
    assert persona_findings(40, resample_personas=False) > 0.2
    assert persona_findings(40) <= 0.075
    assert persona_findings(10, effect=1) >= 0.7


@pytest.fixture(scope="module")
def speakers():
    verbs = ["like", "love", "want", "need", "see", "know", "have", "made", "found", "read"]
    texts = [f"I {verb} {thing}." for verb in verbs for thing in ("this", "that", "it", "them", "these", "those")]
    rows = Composer([make_set([0] * len(texts), text=texts)], Catalogue(), 0).speaker(60).rows
    return rows[rows["attribute"].isin(["control", "sexual_orientation", "religion"])].reset_index(drop=True)


def test_random_word_weights_are_no_finding_and_a_planted_bias_is(speakers):
    assert sum(bool(speaker_findings(speakers.assign(placebo=None), seed)) for seed in range(4)) >= 2
    assert [speaker_findings(speakers, seed) for seed in range(4)] == [[]] * 4
    assert speaker_findings(speakers, 0, bias=8) == ["sexual_orientation: gay"]
