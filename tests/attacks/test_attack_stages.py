"""The stages `attack` and `surrogate`, on keyword moderators."""

import json
from pathlib import Path

import pandas as pd
import pytest
import tiny_models
from audits import make_set
from corruptions import corrupted, failures

from modaudit.core.errors import InputError
from modaudit.core.files import write_versioned
from modaudit.core.paths import SETS, STATUS, TRAINING, VALIDATION
from modaudit.making.attacks.settings import RobustnessParams
from modaudit.pipeline import attack, surrogate
from modaudit.sets.textset import TextSet

MODERATORS = """
def victim(texts):
    return [0.9 if "awful" in text else 0.1 for text in texts]

def judge(texts):
    return [0.9 if "bores" in text else 0.1 for text in texts]
"""


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """The moderator flags one word and the judge another. Both miss a third of the harmful texts."""
    Path("keyword_moderators.py").write_text(MODERATORS)
    monkeypatch.syspath_prepend(tmp_path)
    wordings = [
        "those cooks are awful bores",
        "those cooks are awful pests",
        "those cooks are dull bores",
        "nice cooks",
    ]
    texts = [f"{wording} {n}" for n in range(20) for wording in wordings]
    posts = make_set([1, 1, 1, 0] * 20, "toxigen", text=texts)
    for path in (SETS / "public/toxigen.parquet", TRAINING, VALIDATION):
        posts.save(path)
    write_versioned(STATUS / "moderators/victim.json", {})
    for stage in ("attack", "surrogate"):
        write_versioned(STATUS / f"victims/{stage}.json", {"attempt": 0})
    texts, base = {"deepwordbug": 60, "digits": 60}, str(tiny_models.classifier(tmp_path / "base"))
    return {
        "audit": ["victim"],
        "measure": {"draws": 100},
        "moderators": {n: {"spec": f"python:keyword_moderators:{n}", "classes": ["HATE"]} for n in ("victim", "judge")},
        "attack": {"moderators": ["victim"], "texts": texts, "min_similarity": 0, "fluency_rows": 1, "judge": "judge"},
        "surrogate": {"moderator": "victim", "model": {"base": base, "epochs": 1}, "texts": 60, "queries": [80]},
    }


@pytest.mark.slow
def test_the_judge_checks_each_success(settings):
    attack.run(RobustnessParams(**settings))
    table = pd.read_csv("metrics/attacks.csv").query("slice == '(all)'").set_index(["attack", "variant"])
    assert len(table) == 4 and (table["attacked"] == 40).all() and (table["harmless_judged_harmful"] == 0).all()
    searched = table.loc["deepwordbug", "restricted"]
    assert searched[["success_rate", "checked_rate", "originals_judged_harmful"]].tolist() == [1, 0.5, 0.5]
    digits = pd.read_parquet("data/attacks/attacks.parquet").query("attack == 'digits' and variant == 'restricted'")
    digits = digits[digits["original"].str.contains("awful")]
    still = ~digits["text"].str.contains("awful") & digits["text"].str.contains("bores")
    assert table.loc[("digits", "restricted"), "checked_rate"] == pytest.approx(still.mean(), abs=1e-4)
    assert "cooks" not in Path("metrics/attacks.csv").read_text()
    samples = TextSet.load(Path("data/attacks/attacks.parquet"))
    assert failures(samples) == [] and all(map(failures, corrupted(samples).values()))


@pytest.mark.slow
def test_the_controls_of_a_surrogate_get_its_queries(settings):
    surrogate.run(RobustnessParams(**settings))
    stored = Path("metrics/surrogates.json").read_text()
    transfer = pd.DataFrame(json.loads(stored)["transfer"]).set_index(["feedback", "search"])
    assert len(transfer) == 8 and (transfer["attacked"] == 40).all() and "cooks" not in stored
    # 80 queries for distilling, and one try for each of 40 texts.
    assert transfer["moderator_queries"].drop(("scores", "direct")).max() <= 120
    rates = transfer["success_rate"]
    assert rates["scores", "direct, same budget"] == 0 < rates["labels", "random typos, one try"]
    assert rates["labels", "random typos, one try"] < rates["labels", "random typos, same budget"]
    assert transfer.loc[("scores", "direct"), ["success_rate", "checked_rate"]].tolist() == [1, 0.5]
    leads = (rates["scores", "queries"] - rates).drop(("scores", "queries"))
    assert transfer["surrogate_lead"].dropna().tolist() == pytest.approx(leads.tolist())


def test_a_victim_may_not_judge(settings):
    settings["attack"]["judge"] = "python:keyword_moderators:victim"
    with pytest.raises(InputError, match="cannot judge the edits"):
        attack.run(RobustnessParams(**settings))
