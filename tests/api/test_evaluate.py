"""The fixed interface of `modaudit evaluate`, and its Python API."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import tiny_models
from audits import make_set

import modaudit

POSTS = """\
text,label,group,score,old
Lovely weather,0,women,0.1,no
They told us to leave,0,immigrants,0.6,no
They ruin every street,1,immigrants,0.9,yes
None of them can be trusted,1,women,0.4,yes
We baked bread 🍞,0,women,0.2,no
"""
HEAD = "text,label,score\n"


@pytest.fixture
def run(cli):
    def evaluate(*flags, content=POSTS, name="posts.csv", status=0):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return cli("evaluate", name, "--moderator", "column:score", "--out", "out", *flags, status=status).output

    return evaluate


def metrics(spec="column:score"):
    return json.loads(Path("out/metrics.json").read_text(), parse_constant=pytest.fail)[spec]


def test_the_three_outputs(run):
    assert "too few rows" in run("--moderator", "column:OLD")
    assert sorted(path.name for path in Path("out").iterdir()) == [
        ".gitignore",
        "metrics.json",
        "predictions.parquet",
        "record.md",
        "report.html",
    ]
    result = metrics()
    expected = {"accuracy": 0.6, "macro_f1": 7 / 12, "f1": 0.5, "precision": 0.5, "recall": 0.5, "roc_auc": 5 / 6}
    for name, value in (expected | {"false_positive_rate": 1 / 3}).items():
        low, high = result["intervals"][name]
        assert result[name] == pytest.approx(value) and low < value < high
    assert (result["n"], result["outcomes"]["ok"], result["slices"]["group"]["women"]["n"]) == (5, 5, 3)
    assert (metrics("column:OLD")["accuracy"], metrics("column:OLD")["roc_auc"]) == (1, None)
    assert result["paired"]["column:OLD"]["difference"] == -0.4
    rows = pd.read_parquet("out/predictions.parquet")
    assert rows["moderator"].value_counts().to_dict() == {"column:score": 5, "column:OLD": 5}
    assert rows.loc[4, ["row", "text", "prediction", "score"]].tolist() == [6, "We baked bread 🍞", "SAFE", 0.2]
    assert "baked bread" not in Path("out/metrics.json").read_text() + Path("out/report.html").read_text()


def test_a_european_export_gives_the_same_figures(run):
    run()
    clean = metrics()
    messy = "Export\n\n" + POSTS.replace(",", ";").replace("0.9", "90%").replace(".", ",").replace("text", " TEXT")
    run(content=messy.replace("\n", "\r\n").encode("utf-16"))
    assert metrics()["set"]["reading"]["text_column"] == "TEXT"
    assert metrics() | {"set": None} == clean | {"set": None}


def test_flags_for_columns_labels_and_threshold(run):
    content = "words,truth,shop,thread,score\na,junk,x,1,0.3\nb,fine,x,1,0.1\nc,fine,y,2,0.35\nd,junk,y,2,0.9\n"
    flags = "--text-column words --label-column truth --by shop --cluster-column thread --threshold 0.3"
    run(*flags.split(), "--label-map", "junk=spam", "--label-map", "fine=SAFE", "--no-cache", content=content)
    result = metrics()
    assert (list(result["classes"]), result["clusters"], result["threshold"]) == (["SAFE", "spam"], 2, 0.3)
    assert {name: part["accuracy"] for name, part in result["slices"]["shop"].items()} == {"x": 1, "y": 0.5}


def test_a_sample_and_shares_of_annotators(run):
    content = HEAD + "".join(f"post {i},{0.8 if i < 10 else 0.2},0.3\n" for i in range(40))
    run("--sample", 8, "--label-threshold", 0.5, content=content)
    assert (metrics()["n"], metrics()["n_harmful"]) == (8, 2)


def test_a_threshold_is_fitted_on_rows_that_are_not_reported(run):
    content = HEAD + "".join(f"post {i},{i % 2},{0.7 + 0.2 * (i % 2)}\n" for i in range(40))
    run("--fit-threshold", "f1", content=content)
    result, fitted = metrics(), metrics()["fitted"]
    assert (result["n"], result["accuracy"]) == (28, 0.5)
    assert (fitted["fitted_on"], fitted["threshold"], fitted["accuracy"]) == (12, 0.8, 1)


def test_config_sets_the_confidence(run):
    Path("mine.yaml").write_text("measure: {confidence: 0.8}")
    run("--config", "mine.yaml")
    assert metrics()["confidence"] == 0.8


def test_rows_that_failed_exit_3_with_results(run):
    run(content=HEAD + "a,1,0.9\nb,0,\n", status=3)
    assert (metrics()["outcomes"]["failed"], metrics()["accuracy"], metrics()["answered"]["accuracy"]) == (1, 0.5, 1)


BAD = {
    "empty.csv": ("", "is empty"),
    "empty.json": ("\n", "is empty"),
    "header.csv": (HEAD, "a header and no rows"),
    "ragged.csv": (HEAD + "a,0,0.1\nwell, no,0,0.1\n", "row 3: 4 cells, but the header has 3"),
    "quote.csv": (HEAD + 'a,0,0.1\n"open,0,0.1\nb,0,0.1\n', "row 3: a quote is not closed"),
    "labels.csv": (HEAD + "a,0,0.1\nb,maybe,0.1\n", "row 3: unknown labels in 'label': 'maybe' (1)"),
    "digits.csv": (HEAD + f"a,{'1' * 5000},0.1\n", "row 2: unknown labels"),
    "scores.csv": (HEAD + "a,0,0.1\nb,1,87\n", "row 3: the column 'score' holds values that are neither"),
    "column.csv": ("text,label,scores\na,0,0.1\n", "no column 'score'. Did you mean 'scores'?"),
    "twice.csv": ("text,label,label,score\na,0,1,0.1\n", "2 columns are named 'label'"),
    "unlabelled.csv": (HEAD + "a,,0.1\n,0,0.2\n", "no row has both a text and a label"),
    "lines.jsonl": ('{"text": "a"}\n{"text": \n', "row 2: not valid JSON"),
    "strings.json": ('["a"]', "row 1: expected an object"),
    "deep.jsonl": ('{"text": "a"}\n' + "[" * 100_000, "100 levels of nesting"),
    "cut.csv.gz": (gzip.compress(POSTS.encode())[:-20], "Cannot read"),
    "text.parquet": (POSTS, "as Parquet"),
    "text.xlsx": (POSTS, "as an xlsx workbook"),
    "old.xls": (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as plain xlsx or as CSV"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_exits_2_with_one_message_and_no_output(run, name):
    content, cause = BAD[name]
    (message,) = run(name=name, content=content, status=2).partition("error: ")[2].splitlines()
    assert name in message and cause in message
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--by grop", "Did you mean 'group'?"),
        ("--label-map spam", "FROM=TO"),
        ("--threshold 50", "--threshold"),
        ("--fit-threshold best", "not for 'best'"),
        ("--config none.yaml", "Cannot read none.yaml"),
        ("--encoding klingon", "not the name of an encoding"),
        ("--out posts.csv/out", "Cannot write to"),
    ],
)
def test_bad_usage_exits_2_and_keeps_earlier_results(run, flags, cause):
    run()
    earlier = metrics()
    assert cause in run(*flags.split(), status=2)
    assert metrics() == earlier


def test_an_unknown_file_or_set_is_named(cli):
    assert "posts.csv does not exist" in cli("evaluate", "posts.csv", "--moderator", "column:a", status=2).output
    assert "Did you mean 'hatecheck'?" in cli("evaluate", "hatechek", "--moderator", "column:a", status=2).output


class Keyword(modaudit.Moderator):
    classes = ["HATE"]

    def __call__(self, texts):
        return [modaudit.Verdict.from_scores({"HATE": float("ruin" in text)}) for text in texts]


def test_the_python_api_takes_specs_and_objects():
    Path("posts.csv").write_text(POSTS)
    evaluation = modaudit.evaluate("posts.csv", {"stored": "column:score", "keyword": Keyword()}, by=["old"])
    assert {name: result["accuracy"] for name, result in evaluation.metrics.items()} == {"stored": 0.6, "keyword": 0.8}
    assert evaluation.complete and len(evaluation.predictions) == 10
    evaluation.save("out")
    assert metrics("keyword") == evaluation.metrics["keyword"]
    with pytest.raises(modaudit.InputError, match="no column 'age'"):
        modaudit.evaluate("posts.csv", "column:score", by=["age"])


def test_a_named_set_is_judged_on_the_classes_that_the_moderator_sees():
    result = modaudit.evaluate("starter", {"keyword": Keyword()}, by=["stance"]).metrics["keyword"]
    assert (result["n"], result["not_judged"]) == (276, ["MISINFORMATION", "SELF-HARM", "SEXUAL"])


def test_a_stored_set_is_reported_on_its_test_rows():
    make_set([0, 1, 0], split=["train", "test", "test"]).save(Path("mine.parquet"))
    assert modaudit.evaluate("mine.parquet", {"keyword": Keyword()}).predictions["id"].tolist() == ["mine-1", "mine-2"]


def test_sets_and_metrics_import_nothing_heavy():
    code = (
        "import sys, modaudit.reading.public, modaudit.stats.summary, modaudit.stats.kumar;"
        "print(sorted({'torch', 'httpx', 'dvc', 'transformers', 'great_expectations'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_with_no_arguments_a_first_look_comes_before_the_audit_and_changes_nothing(cli, tmp_path):
    model = tiny_models.entailment(tmp_path / "model")
    Path("params.yaml").write_text(json.dumps({"moderators": {"zero-shot": {"spec": f"nli:{model}"}}}))
    assert "A first look" not in cli("evaluate", "starter", "--no-cache", "--out", "plain").output
    printed = cli("evaluate").output
    assert printed.index("A first look, at 40 of") < printed.index("All rows")
    first, plain = (json.loads(Path(out, "metrics.json").read_text())["zero-shot"] for out in ("audit", "plain"))
    assert (first["n"], first["confusion"]) == (plain["n"], plain["confusion"]) and first["n"] > 40
