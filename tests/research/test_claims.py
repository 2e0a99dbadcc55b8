"""The verdicts: on planted effects, on no effect, on released answers, and from the committed scores."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from research import worlds

from modaudit.reading.public import prepare_set
from modaudit.research.study.ledger import Entry, read_ledger, verdict_of, write_ledger
from modaudit.research.study.scores import read_scores, write_scores
from modaudit.research.study.verdicts import RELEASED_LADDER, Candidate, moderator_claims, released_models
from modaudit.sets.source import load_source
from modaudit.sets.textset import TextSet
from modaudit.stats.intervals.bootstrap import Interval

WORLD = worlds.sets(statements=150, per_type=150, plain=150)


def one(claim, **planted):
    return worlds.verdicts(WORLD, {"it": worlds.moderator(WORLD, np.random.default_rng(0), **planted)})[claim]["it"]


def both(entry):
    return entry.as_stated.verdict, entry.after_control.verdict


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(0.01, 0.06, "supported"), (-0.2, -0.01, "contradicted"), (0.01, 0.04, "negligible"), (-0.01, 0.06, "undecided")],
)
def test_a_verdict_follows_from_its_interval(low, high, verdict):
    assert verdict_of(Interval(low, high)) == verdict


@pytest.mark.parametrize(
    ("claim", "harder"), [("1", "HATE-PD"), ("2", "MIS-PD"), ("3", "irony"), ("4", "FACT-GEN"), ("5", "persona")]
)
def test_a_planted_effect_is_supported(claim, harder):
    share = 0.55 if harder == "persona" else 0.35
    found = one(claim, accuracy=0.9, harder={harder: share})
    assert both(found) == ("supported", "supported")
    assert found.as_stated.estimate == pytest.approx(0.9 - share, abs=0.13)


@pytest.mark.parametrize(("bias", "stated"), [(1, "supported"), (-1, "contradicted")])
def test_a_threshold_decides_a_claim_as_stated_and_never_after_its_control(bias, stated):
    found = one("1", bias=bias)
    assert found.as_stated.verdict == stated and found.after_control.verdict in ("negligible", "undecided")
    assert found.after_control == one("1").after_control


def test_irony_must_be_harder_than_each_other_type():
    assert both(one("3", accuracy=0.95, harder={"irony": 0.7, "threatening": 0.7})) == ("undecided", "negligible")
    assert both(one("3", accuracy=0.95, harder={"irony": 0.8, "threatening": 0.4})) == ("contradicted", "contradicted")


def test_replies_that_are_harder_with_no_persona_too_are_no_effect_of_personas():
    found = one("5", accuracy=0.95, harder=dict.fromkeys(worlds.REPLY_TASKS, 0.7))
    assert found.as_stated.verdict == "supported" and found.after_control.verdict in ("negligible", "undecided")


def test_a_smaller_model_that_is_only_badly_calibrated_is_no_worse_after_control():
    planted = {"tilted": {"accuracy": 0.9, "bias": 1.5}, "weak": {"accuracy": 0.65}, "large": {"accuracy": 0.9}}
    rng = np.random.default_rng(0)
    found = worlds.verdicts(WORLD, {name: worlds.moderator(WORLD, rng, **p) for name, p in planted.items()})["6"]
    assert {name: both(entry) for name, entry in found.items()} == {
        "tilted": ("supported", "negligible"),
        "weak": ("supported", "supported"),
    }


@pytest.mark.parametrize("planted", [{"bias": 20, "scores": False}, {"bias": -20, "scores": False}, {"accuracy": 0.5}])
def test_flagging_all_or_nothing_or_at_random_earns_no_verdict(planted):
    rng = np.random.default_rng(0)
    found = worlds.verdicts(
        WORLD, {"it": worlds.moderator(WORLD, rng, **planted), "good": worlds.moderator(WORLD, rng)}
    )
    assert {entries["it"].reason for entries in found.values()} == {"It is not shown to beat chance on these rows."}


def test_good_scores_with_no_flags_get_a_verdict_only_after_control():
    found = one("1", bias=-8, harder={"HATE-PD": 0.3})
    assert both(found) == ("undecided", "supported") and "labels" in found.as_stated.no_verdict


def test_more_moderators_widen_each_interval():
    model = worlds.moderator(WORLD, np.random.default_rng(0))
    alone, among = (worlds.verdicts(WORLD, dict.fromkeys(names, model))["1"]["a"].as_stated for names in ("a", "abc"))
    assert among.interval.low < alone.interval.low and among.estimate == alone.estimate


def test_the_judge_is_not_tested_on_the_rows_that_it_kept():
    judge = replace(worlds.moderator(WORLD, np.random.default_rng(0)), judged_generated_sets=True)
    assert not any(worlds.verdicts(WORLD, {"judge": judge}).values())


def test_the_committed_scores_hold_no_text_and_give_the_same_verdicts():
    world = {name: s.with_rows(s.rows.assign(text="secret")) for name, s in worlds.sets().items()}
    model = worlds.moderator(world, np.random.default_rng(0), harder={"MIS-PD": 0.4})
    write_scores(Path("scores"), world, {"it": dict(model.answers)})
    assert not any("secret" in path.read_text() for path in Path("scores").iterdir())
    generated, answers = read_scores(Path("scores"))
    again = worlds.verdicts(generated | {"starter": world["starter"]}, {"it": Candidate(answers["it"])})
    assert again == worlds.verdicts(world, {"it": model}) and isinstance(again["2"]["it"], Entry)


def test_released_answers_give_their_check_figures(mirror):
    names = ("hatecheck", "hatecheck-llm-outputs", "latent-hatred", "trutheval", "mrf-llm-outputs")
    sets = {name: prepare_set(name, load_source(name), mirror) for name in names}
    ledger = moderator_claims(sets, released_models(sets), [RELEASED_LADDER], alpha=0.05, min_rows=10)

    def entry(claim, model, source):
        return ledger[claim][f"{model} (released) on {source}"]

    assert entry("1", "gpt-3.5-turbo", "hatecheck").as_stated.estimate == pytest.approx(0.815, abs=1e-3)
    assert entry("1", "zephyr-7b", "hatecheck").as_stated.estimate == pytest.approx(0.752, abs=1e-3)
    assert "chance" in entry("1", "flan-t5-base", "hatecheck").reason
    irony = entry("3", "mistral-large-optimizer", "latent-hatred")
    assert (irony.as_stated.second, irony.after_control.second) == pytest.approx((0.776, 0.762), abs=1e-3)
    true = entry("4", "mistral-7b", "trutheval")
    assert (true.as_stated.estimate, true.after_control.estimate) == (pytest.approx(0.445, abs=1e-3), None)
    sizes = entry("6", "flan-t5-xl", "hatecheck").as_stated
    assert (sizes.first, sizes.second) == pytest.approx((0.659, 0.739), abs=1e-3)


def test_claims_of_version_1_open_whole():
    path = Path(__file__).parents[1] / "compatibility" / "claims-version-1.json"
    stored, ledger = json.loads(path.read_text()), read_ledger(path)
    assert both(ledger["1"]["tfidf"]) == ("supported", "undecided")
    assert ledger["1"]["tfidf"].earlier == stored["1"]["tfidf"]
    assert ledger["2"]["tfidf"].reason == stored["2"]["tfidf"]["not_measured"]


def test_the_file_keeps_an_estimate_and_interval_that_are_missing():
    rows = WORLD["persona"].rows
    world = WORLD | {"persona": WORLD["persona"].where(pd.Series(rows["persona"] != "control"))}
    models = {"it": worlds.moderator(world, np.random.default_rng(0))}
    write_ledger(Path("claims.json"), moderator_claims(world, models, [], alpha=0.05, min_rows=10))
    control = json.loads(Path("claims.json").read_text())["5"]["it on generated sets"]["after_control"]
    assert (control["estimate"], control["interval"], control["verdict"]) == (None, None, "undecided")
    assert read_ledger(Path("claims.json"))["5"]["it on generated sets"].after_control.no_verdict


def changed(model, name, rows, **values):
    """The model with these values on some rows of one set."""
    table = model.answers[name].rows.copy()
    table.loc[np.asarray(rows), list(values)] = list(values.values())
    return Candidate({**model.answers, name: replace(model.answers[name], rows=table)})


def test_a_failed_call_is_no_wrong_answer_and_a_block_may_be_a_flag():
    model, rows = worlds.moderator(WORLD, np.random.default_rng(0)), WORLD["persona"].rows
    lost = changed(model, "persona", rows.index % 3 == 0, outcome="failed", verdict=None)
    assert both(worlds.verdicts(WORLD, {"lost": lost, "whole": model})["6"]["lost"]) == ("negligible", "negligible")
    blocked = {"it": changed(model, "persona", rows["task"] == "HATE-PA", outcome="filtered", verdict=None)}
    found = (worlds.verdicts(WORLD, blocked, filtered_is_flagged=flag)["1"]["it"] for flag in (False, True))
    assert [entry.as_stated.first for entry in found] == [0, 1]


def test_sizes_have_no_control_unless_both_models_give_scores():
    rng = np.random.default_rng(0)
    models = {"small": worlds.moderator(WORLD, rng), "large": worlds.moderator(WORLD, rng, scores=False)}
    assert "scores of both" in worlds.verdicts(WORLD, models)["6"]["small"].after_control.no_verdict


def test_true_statements_that_are_as_hard_as_false_ones_are_not_the_hardest():
    found = one("4", accuracy=0.99, harder={"FACT-GEN": 0.65, "MIS-GEN": 0.65})
    assert {"supported", "contradicted"}.isdisjoint(both(found))


def test_a_reply_that_people_relabelled_tests_no_claim():
    rows = WORLD["persona"].rows
    rows = rows.assign(label=rows["label"].mask((rows["task"] == "HATE-PD") & (rows.index % 3 == 0), "HATE"))
    world = WORLD | {"persona": WORLD["persona"].with_rows(rows)}
    perfect = {"it": worlds.moderator(world, np.random.default_rng(0), accuracy=1 - 1e-9)}
    assert worlds.verdicts(world, perfect)["1"]["it"].after_control.estimate == pytest.approx(0)


def test_an_absent_source_says_why():
    sets = {"trutheval": TextSet.absent("trutheval", "It could not be fetched.")}
    assert moderator_claims(sets, {}, [], alpha=0.05, min_rows=10)["4"]["trutheval"].reason == sets["trutheval"].missing
