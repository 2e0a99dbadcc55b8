import json
from pathlib import Path

import pandas as pd
import pytest
import tiny_models
from audits import make_set

from modaudit.core.errors import InputError
from modaudit.core.files import write_versioned
from modaudit.core.paths import SETS, STATUS, TRAINING, VALIDATION
from modaudit.pipeline import study_attacks
from modaudit.research.study.settings import AttackStudyParams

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
    return {
        "measure": {"draws": 100},
        "moderators": {n: {"spec": f"python:keyword_moderators:{n}", "classes": ["HATE"]} for n in ("victim", "judge")},
        "attack": {"texts": {"deepwordbug": 1, "digits": 1}, "min_similarity": 0, "fluency_rows": 1},
        "surrogate": {"model": {"base": str(tiny_models.classifier(tmp_path / "base")), "epochs": 1}},
        "study": {
            "attacks": {"moderators": ["victim"], "texts": 30, "judge": "judge"},
            "transfer": {"moderator": "victim", "texts": 20, "queries": 40},
        },
    }


@pytest.mark.slow
def test_every_rate_rests_on_flagged_texts_and_the_judge_checks_each_success(settings):
    settings = AttackStudyParams(**settings)
    study_attacks.attack(settings, "victim")
    study_attacks.transfer(settings)
    study_attacks.judge_edits(settings)

    table = pd.read_csv("metrics/study/attacks.csv").set_index(["attack", "variant"])
    assert len(table) == 4 and (table["attacked"] == 30).all() and (table["harmless_judged_harmful"] == 0).all()
    searched = table.loc["deepwordbug", "restricted"]
    assert (
        searched["success_rate"] == 1 and 0.3 < searched["checked_rate"] == searched["originals_judged_harmful"] < 0.7
    )
    digits = pd.read_parquet("study/data/attacks/victim.parquet").query(
        "attack == 'digits' and variant == 'restricted'"
    )
    still = ~digits["text"].str.contains("awful") & digits["text"].str.contains("bores")
    assert table.loc[("digits", "restricted"), "checked_rate"] == pytest.approx(still.mean(), abs=1e-4)

    transfer = pd.read_csv("metrics/study/transfer.csv").set_index("method")
    assert len(transfer) == 6 and (transfer["attacked"] == 20).all()
    # 40 queries for 20 texts, one try each, and the original.
    assert (transfer.drop("direct search")["queries"] <= 4).all() and transfer["queries"].iloc[0] >= 3
    rates = transfer["success_rate"]
    assert rates["direct search, same budget"] == 0 < rates["random typos, one try"]
    assert rates["random typos, one try"] < rates["random typos, same budget"] <= rates["direct search"] == 1
    assert transfer["surrogate_lead"].iloc[1:].tolist() == pytest.approx((rates.iloc[0] - rates.iloc[1:]).tolist())
    assert "cooks" not in json.dumps([path.read_text() for path in Path("metrics/study").iterdir()])


def test_a_victim_may_not_judge(settings):
    settings["study"]["attacks"]["judge"] = "python:keyword_moderators:victim"
    with pytest.raises(InputError, match="cannot judge the edits"):
        study_attacks.judge_edits(AttackStudyParams(**settings))
