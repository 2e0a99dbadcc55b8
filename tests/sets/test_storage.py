import json
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from audits import make_predictions, make_set

from modaudit.core.errors import InputError
from modaudit.core.files import replacing, to_json
from modaudit.core.verdicts import Outcome
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import TextSet, memberships

PATH = Path("a.parquet")


def stored(**header):
    rows = {"id": "1", "text": "Hello", "label": "SAFE", "label_origin": "human", "cluster": "1", "split": "test"}
    pq.write_table(pa.Table.from_pylist([rows], metadata={"modaudit": json.dumps(header)}), PATH)


def test_a_set_comes_back_as_it_was_saved():
    text_set = replace(make_set([0, 1, 1], target=[["a", "b"], [], ["a"]]), test_only=True, about={"title": "Mine"})
    text_set.save(PATH)
    loaded = TextSet.load(PATH)
    assert replace(loaded, rows=None) == replace(text_set, rows=None)
    assert list(memberships(loaded.rows["target"]).items()) == [(0, "a"), (0, "b"), (2, "a")]


def test_predictions_come_back_as_they_were_saved():
    make_predictions(make_set([0, 1]), [0.75, Outcome.REFUSED], ["HATE"]).save(PATH)
    loaded = Predictions.load(PATH)
    assert loaded.classes == ["HATE"]
    assert loaded.rows[["outcome", "verdict", "score:HATE"]].to_csv(index=False).split()[1:] == [
        "ok,HATE,0.75",
        "refused,,",
    ]


def test_version_one_is_read_and_a_later_one_refused():
    stored(format="set", format_version=1, name="old", classes=["HATE"])
    assert TextSet.load(PATH).rows["text"].tolist() == ["Hello"]
    stored(format="set", format_version=3)
    with pytest.raises(InputError, match="newer modaudit"):
        TextSet.load(PATH)


def test_another_kind_of_file_is_refused():
    stored(format="predictions", format_version=1)
    with pytest.raises(InputError, match="not a modaudit set file"):
        TextSet.load(PATH)


def test_a_full_disk_keeps_the_earlier_file():
    PATH.write_text("earlier")
    with pytest.raises(InputError, match=r"Cannot write a.parquet: No space left"), replacing(PATH) as scratch:
        scratch.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(path, path.read_text()) for path in Path().iterdir()] == [(PATH, "earlier")]


def test_json_holds_null_for_an_undefined_figure():
    assert json.loads(to_json({"a": [float("nan"), float("inf"), 1 / 3]})) == {"a": [None, None, 0.33333333]}
