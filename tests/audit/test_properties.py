"""What holds for any file: every row is accounted for, and the rows' order changes no figure."""

import numpy as np
import pandas as pd
import pytest

import modaudit


@pytest.fixture(autouse=True)
def few_draws(isolated, tmp_path):
    (tmp_path / "params.yaml").write_text("moderators: {}\nmeasure: {draws: 50}")


class SeesHate(modaudit.Moderator):
    classes = ["HATE"]

    def __call__(self, texts):
        outcomes = list(modaudit.Outcome)[1:]
        return [
            modaudit.Verdict(outcome=outcomes[number // 7 % 4])
            if number % 7 == 0
            else modaudit.Verdict.from_scores({"HATE": number % 10 / 10})
            for number in (int(text.split()[1]) for text in texts)
        ]


def messy(seed):
    """With empty texts, missing labels, repeated texts, rows of no group and a class that is not seen."""
    rng = np.random.default_rng(seed)
    size = rng.integers(60, 150)
    return pd.DataFrame(
        {
            "text": np.where(rng.random(size) < 0.05, "", [f"post {n}" for n in rng.integers(200, size=size)]),
            "label": rng.choice(["safe", "hate", "sexual", ""], size, p=[0.45, 0.4, 0.1, 0.05]),
            "group": rng.choice(["north", "south", "east", ""], size),
            "thread": rng.integers(40, size=size),
        }
    )


def audited(rows, **options):
    rows.to_csv("posts.csv", index=False)
    return modaudit.evaluate("posts.csv", {"mine": SeesHate()}, by=["group"], no_cache=True, **options)


@pytest.mark.parametrize("seed", range(8))
def test_rows_in_equal_rows_judged_plus_rows_accounted_for(seed):
    rows = messy(seed)
    evaluation = audited(rows, **[{}, {"sample": 30}, {"fit_threshold": "f1"}, {"threshold": 0.3}][seed % 4])
    result = evaluation.metrics["mine"]
    read = result["set"]["input"]
    left_out = read["empty_texts"] + read["unlabelled"] + result["set"].get("rows_set_aside", 0)
    assert len(rows) == result["n"] + left_out + sum(result.get("left_out", {}).values())
    assert result["n"] == len(evaluation.predictions) == sum(result["outcomes"].values())
    assert result["n"] == sum(count for said in result["confusion"].values() for count in said.values())


def without_intervals(stored):
    if not isinstance(stored, dict):
        return stored
    drawn = ("interval", "intervals", "significant", "findings")
    return {key: without_intervals(value) for key, value in stored.items() if key not in drawn}


@pytest.mark.parametrize("seed", range(6))
def test_row_order_changes_no_figure(seed):
    """Where rows are clustered, another order draws other resamples, as another seed would."""
    rows, options = messy(seed), {"cluster_column": "thread"} if seed % 2 else {}
    first, second = (audited(r, **options).metrics["mine"] for r in (rows, rows.sample(frac=1, random_state=seed)))
    del first["set"], second["set"], first["latency"], second["latency"]
    assert without_intervals(first) == without_intervals(second)
    if not options:
        assert first["intervals"] == second["intervals"]
