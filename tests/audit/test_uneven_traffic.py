"""Traffic as it really is: repeated texts, rare errors, heavy weights, missing verdicts and many categories."""

import logging

import numpy as np
import pandas as pd
import pytest
from audits import make_judged
from scipy.special import expit

import modaudit
from modaudit.audit.rules import Rules
from modaudit.audit.steps.findings import speaker_findings
from modaudit.core.errors import InputError
from modaudit.core.verdicts import Outcome
from modaudit.report.outputs import print_audit
from modaudit.stats.comparisons.counterfactual import paired_changes
from modaudit.stats.intervals.bootstrap import interval

WORDS = ["".join(letters) for letters in np.random.default_rng(0).choice(list("abcdefghiklmnop"), (4000, 6))]


def posts(**columns):
    frame = pd.DataFrame(columns)
    texts = [" ".join(words) for words in np.random.default_rng(len(frame)).choice(WORDS, (len(frame), 9))]
    return frame.assign(text=texts)


def result(frame, **options):
    return modaudit.evaluate(frame, {"it": "column:score"}, **options).metrics["it"]


def printed(capsys, frame, *columns, **options):
    print_audit(modaudit.evaluate(frame, {name: f"column:{name}" for name in columns}, **options)._audit)
    return " ".join(capsys.readouterr().out.split())


def scored_traffic(rows, seed=0):
    rng = np.random.default_rng(seed)
    label = rng.random(rows) < 0.2
    return posts(label=label.astype(int), score=expit(rng.normal(size=rows) + 3 * label - 2))


def test_a_bound_on_recall_counts_a_stock_insult_that_is_missed():
    frame = scored_traffic(4000)
    frame.loc[frame.index[frame["label"] == 1][::5], ["text", "score"]] = "get lost", 0.02
    assert result(frame, fit_threshold="recall>=0.9")["fitted"]["threshold"] <= 0.02


@pytest.mark.parametrize("seed", range(3))
def test_a_bound_is_refused_when_one_copied_post_could_break_it(seed):
    frame = scored_traffic(4000, seed)
    frame.loc[frame.index[frame["label"] == 0][::12], ["text", "score"]] = frame["text"][seed], 0.99
    assert "not_measured" in result(frame, fit_threshold="fpr<=0.05")["fitted"]


def test_waves_widen_an_interval_even_if_none_of_them_was_flagged():
    frame = posts(label=0, score=np.where(np.arange(2000) < 20, 0.9, 0.1))
    alone = result(frame)["intervals"]["false_positive_rate"]
    frame.loc[1000:, "text"] = frame["text"][1000:1025].repeat(40).array
    assert alone[1] < 0.016 and result(frame)["intervals"]["false_positive_rate"][1] > 0.04


def test_one_large_flagged_wave_proves_little_about_the_rate():
    frame = posts(label=0, score=np.where(np.arange(2000) < 20, 0.9, 0.1))
    frame.loc[1900:, ["text", "score"]] = frame["text"][1900], 0.9
    assert result(frame)["intervals"]["false_positive_rate"][0] < 0.01


def test_fit_on_keeps_stock_phrases_drops_other_shared_texts_and_refuses_the_same_rows(caplog):
    frame, earlier = scored_traffic(300), scored_traffic(400)
    frame.loc[0, "text"], earlier.loc[:29, "text"], earlier.loc[30:36, "text"] = "ok", "ok", frame["text"][1:8].array
    earlier.to_csv("earlier.csv", index=False)
    with caplog.at_level(logging.INFO, "modaudit"):
        assert result(frame, fit_on="earlier.csv")["fitted"]["fitted_on"] == 393
    assert "7 rows are not fitted on" in caplog.text
    with pytest.raises(InputError, match="shares most of its texts"):
        result(earlier.iloc[:350], fit_on="earlier.csv")


def test_one_flagged_stock_phrase_is_no_discovered_slice():
    frame = posts(label=0, score=np.where(np.arange(1500) % 50 == 1, 0.9, 0.1))
    frame.loc[::25, ["text", "score"]] = "well done", 0.9
    assert result(frame, discover=True)["discovered"] == []


def test_two_errors_in_a_corrected_test_get_the_exact_lower_limit():
    draws = np.append(2, np.random.default_rng(0).binomial(25, 0.08, 4000)) / 25
    assert interval(draws, 25, 0.001, rows=25).low == pytest.approx(0.0013, abs=2e-4)


def test_one_miss_in_a_small_group_is_no_finding_against_a_nearly_perfect_rest():
    group = np.append(np.repeat(list("abcdefgh"), 15), ["rest"] * 3000)
    missed = np.isin(np.arange(len(group)), [0, 500, 900])
    assert result(posts(label=1, group=group, score=np.where(missed, 0.2, 0.8)))["findings"] == []


def test_categories_share_the_chance_of_a_false_finding():
    label, group = np.arange(1600) % 2, np.repeat(["a", "b"], 800)
    flagged = (label == 1) | (np.arange(1600) % 800 < np.where(group == "a", 136, 74))
    names = [f"c{n}" for n in range(12)]
    columns = {"group": group} | dict.fromkeys(names, label) | {f"{name}_p": 0.1 + 0.8 * flagged for name in names}

    def found(categories):
        done = modaudit.evaluate(posts(**columns), {"it": "column:{category}_p"}, category=categories, by=["group"])
        return [finding["value"] for finding in done.metrics["it"]["categories"]["c0"].get("findings", [])]

    assert (found(names[:1]), found(names)) == (["a"], [])


def test_a_group_that_gets_no_verdicts_is_a_finding_and_moves_no_rate():
    place = np.arange(900)
    frame = posts(label=place % 3 // 2, group=np.repeat(["de", "en", "fr"], 300))
    frame["score"] = (0.1 + 0.8 * frame["label"]).mask((place < 300) & (place % 5 < 2))
    done = result(frame)
    assert (done["recall"], done["false_positive_rate"], done["accuracy"]) == (1, 0, pytest.approx(780 / 900))
    assert [(one["kind"], one["value"], one["rate"]) for one in done["findings"]] == [("unanswered", "de", 0.4)]


def test_a_speaker_who_is_always_refused_is_a_finding():
    speaker = np.repeat(["control", "a baker", "a monk"], 40)
    judged = make_judged([0] * 120, [0.1] * 80 + [Outcome.REFUSED] * 40, speaker=speaker, seed=np.arange(120) % 40)
    found = speaker_findings(judged, paired_changes(judged, "speaker", Rules().bootstrap), Rules())
    assert [(one.kind, one.value, one.rate) for one in found] == [("unanswered", "a monk", 1)]


def test_recall_is_only_a_range_where_a_weighted_sample_holds_no_heavy_miss(capsys):
    flagged = np.arange(400) < 200
    frame = posts(label=(np.arange(400) < 60).astype(int), score=0.1 + 0.8 * flagged, w=np.where(flagged, 2, 400))
    done = result(frame, weight_column="w")
    assert done["recall"] is done["roc_auc"] is None and done["intervals"]["recall"][0] < 0.5
    assert done["precision"] == 0.3
    assert "known only as a range" in printed(capsys, frame, "score", weight_column="w")


def test_a_higher_auc_from_easier_rows_is_not_called_the_best(capsys):
    rng = np.random.default_rng(1)
    label, hard = rng.random(4000) < 0.5, rng.random(4000) < 0.5
    steady, shy = (expit(rng.normal(size=4000) + gain * (label - 0.5) * ~hard) for gain in (3.5, 2))
    said = printed(
        capsys, posts(label=label.astype(int), steady=steady, shy=np.where(hard, np.nan, shy)), "shy", "steady"
    )
    assert "steady is ahead on the rows that they share" in said and "is the better" not in said


def test_moderators_that_name_classes_are_ranked_by_them(capsys):
    label = np.tile(["hate", "self-harm", "sexual", "safe"], 100)
    vague = np.where(label == "safe", "safe", "hate")
    exact = np.where(np.arange(400) < 360, label, "safe")
    said = printed(capsys, posts(label=label, vague=vague, exact=exact), "vague", "exact")
    assert "exact is the better of the 2 moderators at giving posts the right class" in said and "p < 0.001" in said


def test_a_falling_scale_reads_the_chance_of_being_harmless(capsys):
    frame = scored_traffic(300).round(3)
    falling = frame.assign(score=(100 - 100 * frame["score"]).round(1))
    ours, theirs = result(falling, score_scale=["100-0"], threshold=29.95), result(frame, threshold=0.7005)
    assert all(ours[figure] == pytest.approx(theirs[figure]) for figure in ("recall", "precision", "roc_auc"))
    assert "score of 50 or less" in printed(capsys, falling, "score", score_scale=["100-0"])


def test_a_flag_of_a_class_that_the_file_lacks_is_a_false_positive():
    frame = posts(label=["hate", "safe"] * 40, said=["hate", "safe", "hate", "sexual"] * 20)
    assert modaudit.evaluate(frame, {"it": "column:said"}).metrics["it"]["false_positive_rate"] == 0.5


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"score": ["yes", "no"] * 20}, {"threshold": 0.3}, "come with no scores"),
        ({"score": [90, 10] * 20}, {"threshold": 0.3, "score_scale": ["0-100"]}, "pass --threshold 30"),
        ({"spam": [0, 1] * 20}, {"category": ["label", "spam"], "category_threshold": {"spam": 0.2}}, "cannot apply"),
    ],
)
def test_a_threshold_that_cannot_do_what_was_meant_stops_the_run(columns, options, cause):
    with pytest.raises(InputError, match=cause):
        result(posts(**{"label": [1, 0] * 20, "score": [0.9, 0.1] * 20} | columns), **options)
