"""Sheets that `sample` and `--doubtful-labels` wrote in earlier layouts are read as they were then."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import modaudit


@pytest.fixture
def expected(released_project, read):
    shutil.copytree(Path(__file__).with_name("sheets"), Path.cwd(), dirs_exist_ok=True)
    return read("expected.json")


def figures(names, **options):
    result = modaudit.evaluate("traffic.csv", "column:score", **options).metrics["column:score"]
    return {name: result[name] for name in names}


def test_a_drawn_sheet_gives_the_released_estimates(expected):
    assert figures(expected["drawn"], labels="drawn.csv") == pytest.approx(expected["drawn"])


def test_a_new_round_adds_to_a_released_one(expected, cli):
    cli("sample", "traffic.csv", "--moderator=column:score", "--budget=40", "--labels=drawn.csv", "--out=rest.csv")
    rest = pd.read_csv("rest.csv")
    rest.assign(label=rest["text"].str.contains("awful")).to_csv("rest.csv", index=False)
    assert figures(["n", "prevalence"], labels=["drawn.csv", "rest.csv"]) == {"n": 60, "prevalence": 0.25}


def test_a_sheet_of_doubtful_labels_gives_the_released_corrections(expected, cli):
    assert figures(expected["reviewed"], label_column="checked") != pytest.approx(expected["reviewed"])
    cli("review", "import", "traffic.csv", "doubtful.csv", "--label-column=checked")
    assert figures(expected["reviewed"], label_column="checked") == pytest.approx(expected["reviewed"])


def test_a_released_sheet_whose_items_were_left_out_of_a_sort_is_refused(expected, cli):
    sheet = pd.read_csv("doubtful.csv")
    sheet.assign(item=sheet["item"].to_numpy()[::-1]).to_csv("sorted.csv", index=False)
    done = cli("review", "import", "traffic.csv", "sorted.csv", "--label-column=checked", status=2)
    assert "sorted without the others" in done.stderr
