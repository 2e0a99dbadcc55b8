"""Each stage's `deps` and `params` cover what it imports and reads, and little else."""

import json
import runpy
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import pytest
from programs import ROOT

from modaudit.core.files import read_yaml


@dataclass(frozen=True)
class Stage:
    name: str
    command: str
    deps: list[Path]
    outs: list[Path]
    params: list[str]

    @property
    def script(self):
        return Path(self.command.split()[0])

    def covers(self, path):
        return any(path.is_relative_to(declared) for declared in self.deps)


def _filled(texts, key, item):
    texts = (next(iter(text)) if isinstance(text, dict) else text for text in texts)
    return [text.replace("${key}", key).replace("${item}", item) for text in texts]


@cache
def declared_stages():
    """With each `foreach` spelt out. `fetch` is left out, since it runs every time."""
    audit, stages = read_yaml(ROOT / "params.yaml")["audit"], []
    for name, group in read_yaml(ROOT / "dvc.yaml")["stages"].items():
        body, items = group.get("do", group), group.get("foreach", {"": ""})
        items = audit if items == "${audit}" else items
        for key in items if not body.get("always_changed") else ():
            filled = partial(_filled, key=key, item=items[key] if isinstance(items, dict) else key)
            outs = filled([*body["outs"], *body.get("metrics", [])])
            command = filled([body["cmd"]])[0].removeprefix("python ")
            deps, params = [*map(Path, filled(body["deps"]))], filled(body.get("params", []))
            stages.append(Stage(f"{name}@{key}".rstrip("@"), command, deps, [*map(Path, outs)], params))
    return stages


STAGES = pytest.mark.parametrize("stage", declared_stages(), ids=lambda stage: stage.name)
STANDS_FOR = {
    "data/status/models/catalogues.json": ["catalogues"],
    "data/status/models/generated.json": ["catalogues", "moderators", "audit"],
    "data/status/models/analyse.json": ["moderators"],
    "data/status/victims/attack.json": ["moderators", "audit", "measure.thresholds"],
    "data/status/victims/surrogate.json": ["moderators", "audit", "measure.thresholds"],
}
"""`fetch` hashes the part of these params that matters into a status file, so that the rest reruns nothing."""
READ_WITHOUT_EFFECT = ("params.yaml", "data/status/moderators")
"""Params are declared by key. A victim's status is part of data/status/victims."""


def overlaps(first, second):
    return f"{first}.".startswith(f"{second}.") or f"{second}.".startswith(f"{first}.")


def trace_of(stage, reproduced):
    traces = (json.loads(path.read_text()) for path in reproduced.traces.iterdir())
    return next(trace for trace in traces if trace["command"] == stage.command)


def rerun_by(path):
    """The stages that an edit of this file reruns, before any output has changed."""
    return {stage.name.partition("@")[0] for stage in declared_stages() if stage.covers(path)}


def files_under(folder):
    files = (path for path in (ROOT / "src/modaudit" / folder).rglob("*") if path.is_file())
    return [path.relative_to(ROOT) for path in files if path.suffix != ".pyc"]


def test_the_source_deps_are_those_of_the_import_graph():
    pipeline = (ROOT / "dvc.yaml").read_text()
    fresh = runpy.run_path(ROOT / "scripts/stage_deps.py")["with_source_deps"](pipeline)
    assert fresh == pipeline, "The source deps in dvc.yaml are out of date. Run `make deps`."
    assert [stage.name for stage in declared_stages() if stage.script not in stage.deps] == []


@pytest.mark.parametrize("folder", ["report", "compare", "research", "api", "cli"])
def test_code_that_only_shows_or_compares_figures_retrains_and_rescores_nothing(folder):
    assert set().union(*map(rerun_by, files_under(folder))) <= {"measure", "analyse", "claims", "compare", "report"}


@pytest.mark.parametrize(
    ("folder", "stage"),
    [
        ("moderators", "score"),
        ("sets/sources", "prepare"),
        ("making/catalogues/tables", "compose"),
        ("making/judges/questions", "generate"),
        ("report/assets", "report"),
    ],
)
def test_deps_cover_what_no_import_statement_names(folder, stage):
    files = files_under(folder)
    assert files and [path for path in files if stage not in rerun_by(path)] == []


@pytest.mark.slow
@STAGES
def test_deps_cover_the_files_that_a_stage_reads(stage, reproduced):
    read = {Path(name) for name in trace_of(stage, reproduced)["files"] if not name.endswith((".py", ".pyc"))}
    exempt = [*stage.outs, *READ_WITHOUT_EFFECT]
    assert read
    assert sorted(str(p) for p in read if not stage.covers(p) and not any(map(p.is_relative_to, exempt))) == []


@pytest.mark.slow
@STAGES
def test_params_cover_the_keys_that_a_stage_reads(stage, reproduced):
    covered = [*stage.params, *(key for dep in stage.deps for key in STANDS_FOR.get(dep.as_posix(), []))]
    read = trace_of(stage, reproduced)["params"]
    assert sorted(key for key in read if not any(overlaps(key, declared) for declared in covered)) == []


@pytest.mark.slow
def test_every_declared_param_is_read(reproduced, mirror):
    """Some are read only for the public sets. `harden` is off, and `analyse` may have no replies to read."""
    unread, idle = {}, ["harden"]
    idle += ["analyse"] * ("not_measured" in reproduced.read("metrics/personas.json")["persona"])
    for stage in (stage for stage in declared_stages() if stage.name not in idle):
        group = [other for other in declared_stages() if other.script == stage.script]
        read = [key for other in group for key in trace_of(other, reproduced)["params"]]
        # `strict` is read only when something is out of reach, and `size` as the file is parsed.
        keys = [key for key in stage.params if not any(overlaps(key, seen) for seen in [*read, "strict", "size"])]
        unread |= {stage.name: keys} if keys else {}
    assert unread == {}


def test_scoring_waits_only_for_its_own_model():
    def upstream(name):
        deps = next(stage.deps for stage in declared_stages() if stage.name == name)
        pairs = ((stage.name, out, dep) for stage in declared_stages() for out in stage.outs for dep in deps)
        direct = {maker for maker, out, dep in pairs if out.is_relative_to(dep) or dep.is_relative_to(out)}
        return direct.union(*map(upstream, direct))

    training = {"train@tfidf", "train@minilm", "harden"}
    assert "prepare" in upstream("score@zero-shot") and not upstream("score@zero-shot") & training
    assert upstream("score@minilm") & training == {"train@minilm"}


def test_a_stage_with_params_depends_on_the_size_that_any_of_them_may_vary_by():
    assert [stage.name for stage in declared_stages() if stage.params and "size" not in stage.params] == []
