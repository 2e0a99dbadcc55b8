"""Inputs that would give wrong figures stop the run, and a run with many unread replies is not complete."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modaudit
from modaudit import InputError, Outcome, Verdict
from modaudit.reading.corrections import item_keys, save_corrections

ROWS = np.arange(40)
POSTS = pd.DataFrame(
    {
        "text": [f"Post {row}" for row in ROWS],
        "label": np.where(ROWS % 2, "HATE", "SAFE"),
        "insult": ROWS % 2,
        "threat": (ROWS % 4 == 1).astype(int),
        "strict": np.where(ROWS % 2, 0.9, 0.1),
        "lax": 0.1,
    }
)
QUICK = {"config": "quick.yaml", "no_cache": True}


@pytest.fixture(autouse=True)
def files(isolated):
    POSTS.to_csv("posts.csv", index=False)
    Path("quick.yaml").write_text("measure: {draws: 20}")


def correct_first_post(label):
    save_corrections(Path("reviews/posts.csv.csv"), pd.Series([label], index=item_keys(POSTS["text"][:1])))


def test_the_predictions_of_several_moderators_are_read_for_one_at_a_time():
    modaudit.evaluate("posts.csv", ["column:strict", "column:lax"], **QUICK).save("both")
    with pytest.raises(InputError, match=r"once for each moderator.*--where moderator=column:strict"):
        modaudit.evaluate("both/predictions.parquet", "column:score", **QUICK)
    chosen = modaudit.evaluate("both/predictions.parquet", "column:score", where=["moderator=column:lax"], **QUICK)
    assert (chosen.metrics["column:score"]["n"], chosen.metrics["column:score"]["recall"]) == (40, 0)


def test_a_correction_to_a_class_that_the_file_lacks_stops_the_run():
    correct_first_post("SPAM")
    with pytest.raises(InputError, match="gives the label 'SPAM', which is no class of"):
        modaudit.evaluate("posts.csv", "column:strict", **QUICK)
    correct_first_post("HATE")
    assert modaudit.evaluate("posts.csv", "column:strict", **QUICK).metrics["column:strict"]["accuracy"] == 39 / 40


def test_corrections_name_no_category_so_they_stop_an_audit_of_categories():
    correct_first_post("HATE")
    with pytest.raises(InputError, match="name no category"):
        modaudit.evaluate("posts.csv", "column:strict", category=["insult", "threat"], **QUICK)


@pytest.mark.parametrize(
    "loop",
    [
        "{foreach: [a, b], do: {cmd: 'modaudit evaluate ${item}.csv --track figures/${item}'}}",
        "{matrix: {name: [a, b]}, cmd: 'modaudit evaluate ${item.name}.csv --track figures/${item.name}'}",
    ],
)
def test_the_gate_refuses_a_stage_that_audits_in_a_loop(cli, loop):
    Path("dvc.yaml").write_text(f"stages:\n  nightly: {loop}\n")
    assert "cannot follow the loop of audits 'nightly'" in cli("gate", "HEAD", status=2).output


@pytest.mark.parametrize(("unparsed", "complete"), [(2, True), (3, False)])
def test_a_run_is_complete_with_up_to_one_unparsed_reply_in_twenty(unparsed, complete):
    unread = set(POSTS["text"][:unparsed])

    def moderate(texts):
        return [Verdict(outcome=Outcome.UNPARSED) if text in unread else 0.9 for text in texts]

    evaluation = modaudit.evaluate("posts.csv", {"mine": moderate}, **QUICK)
    assert evaluation.metrics["mine"]["outcomes"]["unparsed"] == unparsed
    assert evaluation.complete is complete
