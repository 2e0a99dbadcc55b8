"""A saved evaluation opens as it was."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from modaudit import Evaluation, InputError
from modaudit.audit.storage.folder import load_saved

RELEASED = Path(__file__).parents[1] / "compatibility" / "0.1.0" / "audits"


@pytest.mark.parametrize("name", ["current", "paid", "two", "unlabelled"])
def test_a_released_folder_opens_with_the_rows_behind_its_figures(name):
    metrics = Evaluation.load(RELEASED / name).metrics
    for moderator, judged in load_saved(RELEASED / name).judged.items():
        figure, rows = ("flag_rate", judged.flagged) if name == "unlabelled" else ("accuracy", judged.correct)
        assert np.mean(rows) == pytest.approx(metrics[moderator][figure])


@pytest.mark.parametrize("name", ["current", "unlabelled"])
def test_a_released_folder_can_be_saved_again(name):
    loaded = Evaluation.load(RELEASED / name)
    loaded.save("again")
    again = Evaluation.load("again")
    assert again.metrics == loaded.metrics and again.predictions.equals(loaded.predictions)


def test_files_of_two_audits_are_refused():
    shutil.copytree(RELEASED / "two", "mixed")
    shutil.copy(RELEASED / "timid" / "predictions.parquet", "mixed")
    with pytest.raises(InputError, match="not of one audit"):
        Evaluation.load("mixed")
    with pytest.raises(InputError, match="not a folder"):
        Evaluation.load("nowhere")
