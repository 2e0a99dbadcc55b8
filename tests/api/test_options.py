"""An option is declared once, and is then a flag, a keyword and, if it says how to read a file, a key of a set."""

import inspect
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modaudit
from modaudit.api.options import Options
from modaudit.cli import main
from modaudit.core.options import Task, declared
from modaudit.reading.options import FileLayout, Join
from modaudit.reading.settings import SetSettings

POSTS = pd.DataFrame({"text": [f"Post {n}" for n in range(20)], "label": [0, 1] * 10, "score": [0.2, 0.7] * 10})


def test_each_option_is_a_flag_under_its_task_and_a_documented_keyword(cli):
    sections = {part.partition(":")[0]: part for part in cli("evaluate", "--help").output.split("\n\n")}
    keywords = inspect.signature(modaudit.evaluate).parameters
    assert list(keywords) == ["data", "moderators", *declared(Options)]
    for name, option in declared(Options).items():
        assert f"\n  {option.flag} " in sections[option.task.value]
        assert f"{name}: {option.help}" in modaudit.evaluate.__doc__
    assert keywords["sample"].annotation == int | None and keywords["engine"].default == "local"
    assert set(declared(FileLayout)) < set(SetSettings.model_fields)


def test_a_command_has_only_the_flags_that_it_heeds(cli):
    output = cli("compose", "--help").output
    assert "--vote-rows" in output and Task.THRESHOLD.value not in output
    assert "--fit-on" not in {flag.opts[0] for flag in main.commands["sample"].params}


def test_python_values_are_read_as_their_flags_are():
    options = Options(
        by="group",
        category=pd.Index(["a", "b"]),
        vote_columns="x, y",
        where={"year": [2020, 2021]},
        label_map={1: "HATE"},
        sample=np.int64(5),
        labels=Path("sheet.csv"),
        join=["a.csv", {"file": Path("b.csv"), "key": "row"}],
        join_key="id",
    )
    assert (options.by, options.category, options.vote_columns) == (["group"], ["a", "b"], ["x", "y"])
    assert (options.where, options.label_map) == (["year=2020", "year=2021"], {"1": "HATE"})
    assert (options.sample, options.labels) == (5, [Path("sheet.csv")])
    assert options.join == [Join("a.csv", key=["id"]), Join("b.csv", key=["row"])]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"treshold": 0.5}, "no option 'treshold'. Did you mean 'threshold'"),
        ({"sample": 2.5}, "--sample: 2.5 is not a whole number from 1"),
        ({"group_threshold": 2}, "--group-threshold: 2 is not a number from 0 to 1"),
        ({"threshold": float("inf")}, "--threshold: inf is not a number"),
        ({"no_cache": "no"}, "--no-cache: no is not true or false"),
        ({"engine": "spark"}, "spark is not one of local, ray"),
        ({"label_map": ["1=HATE"]}, "a list is not a mapping"),
        ({"label_map": {"1": " "}}, "should read FROM=TO"),
        ({"fit_on": POSTS}, "--fit-on: a DataFrame is not a name or a path"),
        ({"join": POSTS}, "--join: a DataFrame is not a name or a path"),
        ({"join": "a.csv", "fit_on": "b.csv"}, "--join does not go with --fit-on"),
        ({"ray_actors": 2}, "need --engine ray"),
    ],
)
def test_a_wrong_keyword_is_named_and_no_post_is_quoted(keywords, message):
    with pytest.raises(modaudit.InputError, match=message) as caught:
        modaudit.evaluate(POSTS, "column:score", **keywords)
    assert "Post 1" not in str(caught.value)


@pytest.mark.parametrize("role", ["data", "join", "entry"])
def test_saving_never_replaces_an_input(role, monkeypatch):
    (folder := Path("runs").absolute()).mkdir()
    POSTS.to_parquet(file := Path("runs/predictions.parquet"))
    POSTS[["text"]].to_csv("texts.csv", index=False)
    Path("params.yaml").write_text(f"moderators: {{}}\nsets: {{mine: {{file: {file}}}}}")
    joined = {"join": file, "join_key": "text", "label_column": "label"} if role == "join" else {}
    evaluation = modaudit.evaluate({"data": file, "join": "texts.csv", "entry": "mine"}[role], "column:score", **joined)
    monkeypatch.chdir(folder)
    with pytest.raises(modaudit.InputError, match="would replace the input"):
        evaluation.save(".")
    assert [path.name for path in folder.iterdir()] == [file.name] and pd.read_parquet(file.name).equals(POSTS)
