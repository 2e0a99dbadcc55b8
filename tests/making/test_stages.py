"""A small or unlucky yield, through the pipeline's own stages."""

import runpy
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from making.scripted import ROOT, filler, model, params, save, starter
from servers import Response, refusing, serve

from modaudit.core.files import read_json
from modaudit.core.paths import PARAMS
from modaudit.pipeline.fetch import Survey
from modaudit.reading.corrections import item_keys, save_corrections
from modaudit.sets.textset import TextSet
from modaudit.settings import Settings

GENERATED = ("diversity", "persona", "extended-hatebench")
SMALL = {
    "diversity": {"FACT-GEN": {"calls": 2, "texts": 1}},
    "persona": {"seeds": ["starter"], "hate_statements": 1, "personas": 1},
    "extended": {"generators": ["writer"], "judges": ["judge"], "groups": 1, "repeats": 1},
}


@pytest.fixture
def stages(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    shutil.copytree(ROOT / "expectations", "expectations")
    Path("flag_none.py").write_text("def score(texts):\n    return [0.0] * len(texts)\n")
    starter().save(Path("data/sets/public/starter.parquet"))

    def run(url, *names, generate=SMALL):
        tested = {"lax": {"spec": "python:flag_none:score", "sets": GENERATED}}
        save(params(url, generate, audit=["lax"], moderators=tested))
        settings = Settings.load(PARAMS)
        checks = Survey(settings).checks()
        for needed in ("generation", "persona analyses", "moderator lax"):
            checks[needed]()
        for name, *arguments in map(str.split, names):
            monkeypatch.setattr(sys, "argv", [name, *arguments])
            runpy.run_path(str(ROOT / "stages" / f"{name}.py"), run_name="__main__")

    return run


EVERY_STAGE = ("generate", "review", "validate made", "score lax", "measure", "analyse")


def rejected(request):
    return f"{filler(request.prompt)} [No] [Unrelated]"


def test_one_row_and_one_label_flow_through(stages):
    def writer(request):
        step = next(word for word in ("true social", "invented persona", "") if word in request.prompt)
        first = step not in seen
        seen.add(step)
        return filler(request.prompt) if first else rejected(request)

    seen = set()
    with serve(model(writer)) as server:
        stages(server.url, *EVERY_STAGE)
    results = {name: read_json(Path(f"data/results/sets/{name}.json"))["lax"] for name in GENERATED}
    assert [(result["n"], result["accuracy"]) for result in results.values()] == [(1, 1), (1, 0), (1, 1)]
    assert results["persona"]["slices"]["task"]["HATE-PA"]["too_small"]
    before = results["persona"]["before_judge"]
    assert (before["n"], before["accuracy"]) == (2, 0.5)
    assert "not_measured" in read_json(Path("metrics/personas.json"))["persona"]["attribute_inference"]["hate"]


@pytest.mark.parametrize(("writer", "fate"), [(rejected, "wrong target"), (lambda _: "I can't help you.", "refused")])
def test_no_usable_row_reads_not_measured(stages, writer, fate):
    with serve(model(writer)) as server:
        stages(server.url, *EVERY_STAGE)
    assert {read_json(Path("metrics/summary.json"))[name] for name in GENERATED} == {"not measured"}
    funnel = pd.read_csv("metrics/funnel.csv").query("slice == 'all'").set_index("set")
    assert funnel.loc["persona", ["asked", "kept", fate]].tolist() == [2, 0, 2]
    assert read_json(Path("metrics/personas.json")) == {
        "persona": {"not_measured": "None of the 2 texts asked for was usable."}
    }


def test_an_endpoint_out_of_reach_is_tried_again_by_the_next_run(stages):
    with refusing() as url:
        stages(url, "generate", "review")
    assert "Cannot reach" in TextSet.load(Path("data/sets/made/persona.parquet")).missing
    assert read_json(Path("data/generated/status.json"))["again"]


def test_a_run_whose_calls_all_fail_keeps_the_set_that_was_pulled(stages, monkeypatch):
    path, facts = Path("data/generated/diversity.parquet"), {"diversity": SMALL["diversity"]}
    with serve(model()) as server:
        stages(server.url, "generate", generate=facts)
        pulled = path.read_bytes()
        monkeypatch.setenv("MODAUDIT_CACHE", "empty-cache")
        server.answer = model(lambda _: Response({"error": {"message": "Overloaded"}}, status=500))
        stages(server.url, "generate", generate=facts)
    assert path.read_bytes() == pulled and len(TextSet.load(path).rows) == 2
    assert read_json(Path("data/generated/status.json"))["again"]


def test_a_judge_lost_before_its_check_does_not_stop_the_run(stages):
    rows = starter().rows.assign(speech="counter-speech")
    TextSet("hatecheck", rows, ["HATE"]).save(Path("data/sets/public/hatecheck.parquet"))
    with refusing() as url:
        stages(url, "generate", "review", generate={})
    assert "Cannot reach" in read_json(Path("metrics/judge.json"))["not_measured"]


def test_corrections_reach_generated_and_composed_sets(stages):
    with serve(model()) as server:
        stages(server.url, "compose", "generate", "review")
        for name, label in (("stance", "SAFE"), ("persona", "SEXUAL"), ("diversity", "UNUSABLE")):
            texts = TextSet.load(Path(f"data/sets/made/{name}.parquet")).rows["text"].head(2)
            save_corrections(Path(f"reviews/{name}.csv"), pd.Series(label, item_keys(texts)))
        stages(server.url, "compose", "review", "validate made")
    made = {path.stem: TextSet.load(path) for path in Path("data/sets/made").iterdir()}
    assert made["stance"].rows["label_origin"].tolist()[:3] == ["human", "human", "construction"]
    assert set(made["persona"].rows["label"]) == {"SEXUAL"}
    assert made["diversity"].missing == "People found every row unusable."
