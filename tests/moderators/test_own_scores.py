"""`column:`, `python:` and `tfidf:`."""

import sys
import types

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

from modaudit.core.errors import InputError
from modaudit.core.verdicts import Verdict
from modaudit.making.training.settings import TfidfSettings
from modaudit.making.training.tfidf import train_tfidf
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet


def brief(verdicts):
    return [(verdict.label or verdict.outcome, *verdict.scores.values()) for verdict in verdicts]


def column(moderator, cells):
    rows = pd.DataFrame({"row": range(2, len(cells) + 2), "column:p": pd.array(cells, dtype="str")})
    return brief(moderator(moderator.inputs(rows)))


@pytest.mark.parametrize(
    ("cells", "entry", "expected"),
    [
        (["0.5", "0,25", "1", "10%"], {}, [("HARMFUL", 0.5), ("SAFE", 0.25), ("HARMFUL", 1), ("SAFE", 0.1)]),
        (["0", "1.0", None], {}, [("SAFE",), ("HARMFUL",), ("failed",)]),
        (["0", "1"], {"label_map": {"0": "HATE", "1": "SAFE"}}, [("HATE",), ("SAFE",)]),
        (["0", "0.9"], {"label_map": {"0": "HATE"}}, [("SAFE", 0), ("HARMFUL", 0.9)]),
        (["Self harm", "non-hateful"], {}, [("SELF-HARM",), ("SAFE",)]),
        (["0.2", "NA", "NaN", "null", "#N/A", "None"], {}, [("SAFE", 0.2), *[("failed",)] * 5]),
        (["hate", "NA"], {"label_map": {"NA": "SAFE"}}, [("HATE",), ("SAFE",)]),
        (["0.9"], {"classes": ["spam"]}, [("spam", 0.9)]),
    ],
)
def test_column(build, cells, entry, expected):
    assert column(build("column:p", **entry), cells) == expected


@pytest.mark.parametrize("cell", ["87", "-0.1", "perhaps"])
def test_a_column_of_other_values_names_the_row(build, cell):
    with pytest.raises(InputError, match=f"row 3: .*{cell}"):
        column(build("column:p"), ["0.2", cell])


@pytest.fixture
def function(build, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def make(code, **entry):
        monkeypatch.setitem(sys.modules, "mine", types.SimpleNamespace(code=code, __spec__=None))
        return build("python:mine:code", **entry)

    return make


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.array([0.75, 0.25], dtype="float32"), [("HARMFUL", 0.75), ("SAFE", 0.25)]),
        (np.array([True, False]), [("HARMFUL",), ("SAFE",)]),
        (["hate", "no idea"], [("HATE",), ("unparsed",)]),
        ([None, float("nan")], [("failed",), ("failed",)]),
        ([1.5, {"hate": 0.2, "sexual": 0.7}], [("unparsed",), ("SEXUAL", 0.2, 0.7)]),
    ],
)
def test_what_a_function_may_return(function, values, expected):
    assert brief(function(lambda texts: values)(["a", "b"])) == expected


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ({"insult": 0.75, "threat": 0.125}, ("HATE", 0.75)),
        ({"insult": 0.25, "threat": 0.375, "safe": 0.375}, ("HATE", 0.625, 0.375)),
        ({"insult": float("nan"), "threat": 0.125}, ("failed",)),
        ({"insult": 0.125, "threat": None}, ("failed",)),
    ],
)
def test_several_categories_of_one_class(function, scores, expected):
    moderator = function(lambda texts: [scores], label_map={"insult": "HATE", "threat": "HATE"})
    assert brief(moderator(["a"])) == [expected]


def test_the_labels_in_a_functions_verdicts_are_read_too(function):
    verdicts = [Verdict(label=label) for label in ("Hateful", "remove", "perhaps")]
    moderator = function(lambda texts: verdicts, classes=["HATE"], label_map={"remove": "HATE"})
    assert brief(moderator(["a", "b", "c"])) == [("HATE",), ("HATE",), ("unparsed",)]


@pytest.mark.parametrize(
    ("code", "message"),
    [(lambda t: [0.1], "1 results for a list of 2"), (lambda t: "ok", "a str"), (lambda t: 1 / 0, "ZeroDivisionError")],
)
def test_a_function_that_never_works_is_an_error(function, code, message):
    with pytest.raises(InputError, match=message):
        function(code)(["a", "b"])


def test_a_text_that_breaks_a_function_fails_alone_in_the_rerun_too(function):
    for _ in range(2):
        with Runner() as runner:
            verdicts = runner.run("it", function(lambda texts: list(map(float, texts)), version="1"), ["0.9", "secret"])
        assert brief(verdicts) == [("HARMFUL", 0.9), ("failed",)]
        assert verdicts[1].raw == "the function raised ValueError"


def test_tfidf_matches_scikit_learn(build, tmp_path):
    rows = pd.DataFrame({"text": ["What a day", "Nice to see you", "Go away", "Away with them"]})
    rows["label"] = ["SAFE", "SAFE", "HATE", "HATE"]
    train_tfidf(TextSet("pool", rows, ["HATE"]), TfidfSettings(), tmp_path / "model")
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    peer = make_pipeline(make_union(words, letters), LogisticRegression(C=4)).fit(rows["text"], rows["label"] == "HATE")
    texts = ["go away now", "a nice day", "🙂"]
    scores = [verdict.scores["HATE"] for verdict in build("tfidf:model")(texts)]
    assert scores == pytest.approx(peer.predict_proba(texts)[:, 1], abs=1e-6)
