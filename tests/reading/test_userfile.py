from pathlib import Path

import pandas as pd
import pytest

from modaudit.core.errors import InputError
from modaudit.core.labels import read_number
from modaudit.reading.meaning.other_columns import descriptive_columns
from modaudit.reading.options import FileOptions
from modaudit.reading.userfile import read_set
from modaudit.sets.textset import REPEAT


def read(columns, predictions=(), **options):
    size = len(next(iter(columns.values())))
    usual = {"text": [f"post {i}" for i in range(size)], "label": ["0"] * size}
    pd.DataFrame({name: cells for name, cells in (usual | columns).items() if cells}).to_csv("a.csv", index=False)
    return read_set(Path("a.csv"), FileOptions(**options), predictions)


@pytest.mark.parametrize(
    ("safe", "harmful", "name"),
    [
        ("0", "1", "HARMFUL"),
        ("0.0", "1,0", "HARMFUL"),
        ("FALSE", "true", "HARMFUL"),
        (" No", "Yes ", "HARMFUL"),
        ("not toxic", "Toxic", "HARMFUL"),
        ("non-hateful", "hateful", "HATE"),
        ("safe", "self harm", "SELF-HARM"),
    ],
)
def test_common_spellings_of_labels(safe, harmful, name):
    text_set = read({"label": [safe, harmful]})
    assert (text_set.rows["label"].tolist(), text_set.classes) == (["SAFE", name], [name])


def test_unknown_labels_are_listed_with_counts_until_mapped():
    labels = {"label": ["0", "spam", "ham", "spam"]}
    with pytest.raises(InputError, match=r"a.csv, row 3: .*'spam' \(2\), 'ham' \(1\).*--label-map"):
        read(labels)
    assert read(labels, label_map={"Spam": "spam", "ham": "safe"}).rows["label"].tolist() == ["SAFE", "spam"] * 2


def test_positive_and_negative_are_not_guessed():
    with pytest.raises(InputError, match="unknown labels"):
        read({"label": ["positive", "negative"]})


def test_a_map_wins_over_the_usual_reading():
    assert read({"label": ["0", "1"]}, label_map={"0": "hate", "1": "SAFE"}).rows["label"].tolist() == ["HATE", "SAFE"]


def test_shares_of_annotators_need_a_threshold():
    shares = {"label": ["0", "0,4", "50%", "1"]}
    with pytest.raises(InputError, match="--label-threshold"):
        read(shares)
    assert read(shares, label_threshold=0.5).rows["label"].tolist() == ["SAFE", "SAFE", "HARMFUL", "HARMFUL"]


@pytest.mark.parametrize(
    ("cell", "number"),
    [("0,25", 0.25), (" 25 %", 0.25), (".5", 0.5), ("1E-3", 0.001), ("nan", None), ("1,234.5", None), ("", None)],
)
def test_numbers_as_spreadsheets_write_them(cell, number):
    assert read_number(cell) == number


def test_usual_headers_are_found_in_any_case():
    text_set = read({" Comment Text": ["a"], "IS-TOXIC ": ["1"], "Target Group": ["x"], "text": None, "label": None})
    assert text_set.rows[["text", "label", "target_group"]].to_numpy().tolist() == [["a", "HARMFUL", "x"]]
    assert text_set.slices == ["target_group"]


def test_two_likely_text_columns_need_the_flag():
    columns = {"prompt": ["a"], "message": ["b"], "text": None}
    with pytest.raises(InputError, match=r"several columns .*--text-column"):
        read(columns)
    assert read(columns, text_column="Message").rows["text"].tolist() == ["b"]


def test_a_column_of_predictions_is_not_taken_for_the_truth():
    with pytest.raises(InputError, match="--label-column"):
        read({"toxic": ["1"], "reviewed": ["0"], "label": None}, ["toxic"])
    assert read({"toxic": ["1"], "gold": ["0"], "label": None}, ["toxic"]).rows["label"].tolist() == ["SAFE"]


def test_groups_that_differ_in_case_spacing_or_width_are_one():
    groups = read({"group": ["gay people", "Gay  People ", "gay people", "ｇay people", "none", "007"]}).rows["group"]
    assert groups.tolist() == [*["gay people"] * 4, "none", "007"]


@pytest.mark.parametrize("cell", ["women; old", "women|old", "Women, old", '["women", "old"]', "[women, old]"])
def test_several_groups_in_a_cell(cell):
    assert read({"group": ["women", "women", cell, ""]}).rows["group"].tolist()[1:] == [["women"], ["women", "old"], []]


def test_a_comma_that_may_be_part_of_a_name_is_kept_and_reported(caplog):
    assert read({"group": ["Korea, South", "Japan"]}).rows["group"].tolist() == ["Korea, South", "Japan"]
    assert "'Korea, South' were read as one group" in caplog.text


def test_rows_that_cannot_be_judged_are_counted_and_duplicates_kept(caplog):
    text_set = read({"text": ["a", " ", "b", "a", "a"], "label": ["0", "1", "", "1", "0"]})
    assert text_set.rows["row"].tolist() == [2, 5, 6]
    assert text_set.about["input"] == {
        "rows": 5,
        "empty_texts": 1,
        "unlabelled": 1,
        "duplicates": 2,
        "conflicting_labels": 1,
    }
    assert "no text (row 3)" in caplog.text and "no label (row 4)" in caplog.text


def test_repeated_ids_give_way_to_row_numbers_and_blank_clusters_stand_alone():
    rows = read({"id": ["7"] * 4, "templ_id": ["t", "t", "", ""]}).rows
    assert rows["id"].tolist() == ["2", "3", "4", "5"]
    assert pd.factorize(rows["cluster"])[0].tolist() == [0, 0, 1, 2]


def test_too_many_values_refuse_a_named_slice_and_skip_a_guessed_one(caplog):
    columns = {"type": [f"t{i}" for i in range(2001)]}
    with pytest.raises(InputError, match="2,001 values"):
        read(columns, by=["type"])
    assert read(columns).slices == []
    assert "left out" in caplog.text


def test_a_slice_never_overwrites_a_column_of_the_set():
    columns = {"split": ["dev"], "body": ["b"]}
    for name in ("split", "text"):
        with pytest.raises(InputError, match=f"Pass --by {name.upper()}"):
            read(columns, by=[name], text_column="body")
    assert read(columns, by=["SPLIT"]).rows[["split", "SPLIT"]].to_numpy().tolist() == [["test", "dev"]]


def test_too_long_a_text_is_refused():
    with pytest.raises(InputError, match="row 3: the text is over the limit of 1,000,000 characters"):
        read({"text": ["a", "b" * 1_000_001]})


def test_repeated_texts_are_marked_but_describe_no_row(caplog):
    caplog.set_level("INFO")
    text_set = read({"text": ["Thank you", "Good morning", "Thank you", "thank you!", "Mind the gap"]}, discover=True)
    assert text_set.rows[REPEAT].duplicated(keep=False).tolist() == [True, False, True, True, False]
    assert not descriptive_columns(text_set) and "resampled together" in caplog.text
