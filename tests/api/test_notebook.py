"""Frames, plain functions, and what an evaluation shows of itself."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modaudit
from modaudit import InputError
from modaudit.reading.options import FileOptions
from modaudit.reading.userfile import read_set


@pytest.fixture(autouse=True)
def few_draws():
    Path("params.yaml").write_text("moderators: {}\nmeasure: {draws: 50}\n")


def posts(size=90):
    rng = np.random.default_rng(0)
    label = (rng.random(size) < 0.4).astype(int)
    return pd.DataFrame(
        {
            "text": [f"Post {n}" for n in range(size)],
            "label": label,
            "score": np.clip(rng.normal(0.45 + 0.3 * label, 0.2), 0, 1).round(1),
            "group": np.resize(["anglers", "poets", "anglers;poets", "poets", None], size),
        }
    )


def figures(data, **options):
    result = modaudit.evaluate(data, {"it": "column:score"}, threshold=0.7, **options).metrics["it"]
    return {key: value for key, value in result.items() if key not in ("set", "moderator")}


def listed(kind):
    return lambda frame: frame.assign(group=frame["group"].str.split(";").map(kind, na_action="ignore"))


SHAPES = {
    "nullable": lambda frame: frame.convert_dtypes().astype({"label": "boolean"}),
    "arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda frame: frame.astype("category"),
    "objects": lambda frame: frame.astype(object),
    "float32": lambda frame: frame.astype({"score": "float32", "label": "float32"}),
    "nullable float32": lambda frame: frame.astype({"score": "Float32"}),
    "one index for all": lambda frame: frame.set_axis(["x"] * len(frame)),
    "named index": lambda frame: frame.set_index(["text", "label"]),
    "index beside its column": lambda frame: frame.set_index("text", drop=False),
    "odd columns": lambda frame: pd.concat([frame, pd.DataFrame(np.eye(len(frame), 2))], axis=1),
    "lists": listed(list),
    "tuples": listed(tuple),
    "arrays": listed(np.array),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_frame_is_read_as_its_file_is_and_is_not_changed(shape):
    plain = posts()
    plain["label"], plain["score"] = plain["label"].mask(plain.index == 3), plain["score"].mask(plain.index == 4)
    plain.to_csv("posts.csv", index=False)
    frame = SHAPES[shape](plain)
    before = frame.copy(deep=True)
    of_frame, of_file = (read_set(data, FileOptions(), ["score"]).rows for data in (frame, Path("posts.csv")))
    scores = [
        rows.pop("column:score").replace("", None).astype(float).fillna(-1).tolist() for rows in (of_frame, of_file)
    ]
    assert scores[0] == scores[1] and of_frame.assign(row=of_frame["row"] + 2).equals(of_file)
    pd.testing.assert_frame_equal(frame, before)


def test_a_long_frame_is_sampled_and_split_as_its_file_is():
    frame = posts(1200).assign(notes="kept out", group=["anglers", "poets"] * 600)
    frame.to_csv("posts.csv", index=False)
    assert figures(frame, sample=200, fit_threshold="f1") == figures("posts.csv", sample=200, fit_threshold="f1")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.iloc[:0], "frame has no rows"),
        (lambda frame: frame.assign(label=frame["label"].mask(frame.index == 7, 9)), "frame, row 7: unknown labels"),
        (lambda frame: pd.concat([frame, frame["label"]], axis=1), "2 columns are named 'label'"),
    ],
)
def test_a_frame_is_checked_as_a_file_is(change, message):
    with pytest.raises(InputError, match=message):
        figures(change(posts()))


def test_a_changed_function_is_never_answered_from_the_cache():
    frame, calls = posts(), []

    def moderate(texts):
        calls.append(texts)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return [score] * len(texts)

    score = 0.9
    with pytest.raises(KeyboardInterrupt):
        modaudit.evaluate(frame, moderate)
    score = 0.1
    first = modaudit.evaluate(frame, moderate).metrics["moderate"]
    score = 0.8
    second = modaudit.evaluate(frame, moderate).metrics["moderate"]
    assert (first["recall"], second["recall"]) == (0, 1) and first["moderator"] != second["moderator"]


@pytest.mark.parametrize(
    ("moderators", "message"),
    [
        ([lambda texts: texts, lambda texts: []], "Two moderators are named '<lambda>'"),
        ({"mine": lambda text: 0.5}, "mine returned a float for a list"),
        ({"mine": lambda text: text.lower()}, "mine raised AttributeError"),
        ({"mine": lambda texts: np.full((len(texts), 2), 0.5)}, "columns have no names"),
    ],
)
def test_a_function_of_the_wrong_form_is_named(moderators, message):
    with pytest.raises(InputError, match=message):
        modaudit.evaluate(posts(), moderators)


def test_the_rows_behind_a_figure_add_up_to_it():
    frame = posts().set_axis(range(500, 410, -1))
    frame.iloc[:6, 2] = np.nan
    evaluation = modaudit.evaluate(frame, "column:score")
    figure = evaluation.figures("group").set_index(["value", "figure"]).loc["poets", "false_positive_rate"]
    alarms = evaluation.rows("false_positives", where={"group": "poets"})
    assert figure["low"] < figure["estimate"] == len(alarms) / figure["n"] < figure["high"]
    expected = frame[(frame["label"] == 0) & ~(frame["score"] < 0.5) & frame["group"].str.contains("poets")]
    assert frame.iloc[alarms["row"]].equals(expected)
    with pytest.raises(InputError, match="poets"):
        evaluation.rows(where={"group": "poet"})


def test_results_that_are_indexed_by_text_are_matched_by_it():
    frame = posts()
    evaluation = modaudit.evaluate(frame, lambda texts: frame[frame["text"].isin(texts)].groupby("text")["score"].max())
    assert evaluation.rows()["score"].tolist() == frame["score"].tolist()


def test_results_that_cannot_be_read_are_explained_and_listed(caplog):
    evaluation = modaudit.evaluate(posts(), lambda texts: [2.5 if text == "Post 7" else 0.5 for text in texts])
    assert "1 results cannot be read" in caplog.text and "from 0 to 1" in caplog.text
    assert evaluation.rows("unanswered")[["text", "raw"]].to_numpy().tolist() == [["Post 7", "2.5"]]


def test_a_figure_from_too_few_rows_is_not_given():
    table = modaudit.evaluate(posts(15), "column:score").figures().query("figure == 'recall'")
    assert table["estimate"].isna().all() and set(table["note"]) == {"too few rows"}


def test_without_labels_there_are_flags_and_no_errors():
    frame = posts().drop(columns="label")
    evaluation = modaudit.evaluate(frame, "column:score")
    assert evaluation.figures()["estimate"][0] == len(evaluation.rows("flagged")) / 90 == (frame["score"] >= 0.5).mean()
    assert "Flag rate" in evaluation._repr_html_()
    with pytest.raises(InputError, match="Without labels"):
        evaluation.rows("errors")


def test_it_shows_itself_with_no_text_and_no_markup_of_the_users():
    evaluation = modaudit.evaluate(posts().assign(group="<b>poets</b>"), {"<i>it": "column:score"})
    page = evaluation._repr_html_()
    assert f"{100 * evaluation.metrics['<i>it']['recall']:.1f}" in page and "&lt;b&gt;poets" in page
    assert not any(part in page for part in ("<b>", "<i>", "Post ")) and "Post " not in repr(evaluation)
