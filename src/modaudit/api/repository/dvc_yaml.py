"""The user's dvc.yaml: find the audit stages in it, and put one in without disturbing the rest."""

import io
import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from modaudit.core.errors import InputError
from modaudit.core.files import parse_yaml

DVC_YAML = Path("dvc.yaml")


def stages_in(text: str) -> dict[str, Any]:
    pipeline = parse_yaml(text, DVC_YAML) or {}
    if not isinstance(pipeline, dict) or not isinstance(stages := pipeline.get("stages") or {}, dict):
        raise InputError(f"{DVC_YAML} should be a mapping whose `stages` are a mapping by name.")
    return stages


def outputs_of(stage: Any) -> Iterator[Path]:
    """As they are written, so a path may still hold `${...}`."""
    stage = stage.get("do", stage) if isinstance(stage, dict) else {}
    for entry in (entry for kind in ("outs", "metrics", "plots") for entry in stage.get(kind) or []):
        yield from (Path(stage.get("wdir", ""), str(path)) for path in (entry if isinstance(entry, dict) else [entry]))


def with_stage(text: str, name: str, stage: Mapping[str, Any]) -> str:
    """The text with this stage added or replaced."""
    stages = stages_in(text)
    if stages.get(name) == stage:
        return text
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 100_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    pipeline = yaml.load(text)
    if pipeline is None:
        return "".join(f"{line}\n" for line in text.splitlines()) + _dumped(yaml, {"stages": {name: stage}})
    if stages and not pipeline["stages"].fa.flow_style():
        spliced = _spliced(text.removesuffix("\n").split("\n"), pipeline, name, _dumped(yaml, {name: stage}))
        if stages_in(spliced) == stages | {name: stage}:
            return spliced
    # This keeps comments too, but lays the whole file out anew.
    pipeline["stages"] = pipeline.get("stages") or {}
    pipeline["stages"][name] = stage
    return _dumped(yaml, pipeline)


def with_dependency(text: str, name: str, path: str) -> str:
    """The text with this path among the stage's `deps`. In a list of lines, no comment is lost."""
    stage = stages_in(text)[name]
    if path in (deps := stage.get("deps") or []):
        return text
    if deps:
        lines, (line, column) = text.split("\n"), YAML().load(text)["stages"][name]["deps"].lc.item(0)
        if (dash := lines[line][:column]).strip() == "-":
            return "\n".join([*lines[:line], dash + json.dumps(path), *lines[line:]])
    return with_stage(text, name, stage | {"deps": [path, *deps]})


def _dumped(yaml: YAML, value: Any) -> str:
    stream = io.StringIO()
    yaml.dump(value, stream)
    return stream.getvalue()


def _spliced(lines: list[str], pipeline: Any, name: str, block: str) -> str:
    stages = pipeline["stages"]
    first, indent = stages.lc.key(name if name in stages else list(stages)[-1])
    starts = [section.lc.key(key)[0] for section in (pipeline, stages) for key in section]
    end = min((line for line in starts if line > first), default=len(lines))
    # A comment before the next key is about that key.
    while lines[end - 1].strip()[:1] in ("", "#"):
        end -= 1
    added = [" " * indent + line for line in block.splitlines()]
    return "\n".join([*lines[: first if name in stages else end], *added, *lines[end:], ""])


SETTINGS = Path("modaudit.yaml")
SNAPSHOT = "gate.json"
FIGURES = "figures"


class AuditStage(NamedTuple):
    out: Path
    """The whole audit, which holds texts."""
    tracked: Path
    """Its figures, which go into git."""
    config: Path | None

    def definition(self, command: str, arguments: Sequence[str], dependencies: Sequence[Path]) -> dict[str, Any]:
        """For dvc.yaml. `arguments` are those of the `command`, but for this stage's own three."""
        paths = {"--config": self.config, "--out": self.out, "--track": self.tracked}
        flags = [word for flag, path in paths.items() if path for word in (flag, path.as_posix())]
        return {
            "desc": "Measure whom the moderator fails",
            "cmd": _literal(" ".join(map(_quoted, ["modaudit", command, *arguments, *flags]))),
            "deps": [_literal(path.as_posix()) for path in dict.fromkeys(dependencies)],
            "outs": [self.out.as_posix(), {(self.tracked / SNAPSHOT).as_posix(): {"cache": False}}],
            "metrics": [{(self.tracked / FIGURES).as_posix(): {"cache": False}}],
        }


def _quoted(word: str) -> str:
    """DVC hands the command to cmd.exe on Windows, which shares only double quotes with a POSIX shell."""
    if shlex.quote(word) == word:
        return word
    if not re.search(r'["$`]|\\(\\|$)', word):
        return f'"{word}"'
    return subprocess.list2cmdline([word]) if os.name == "nt" else shlex.quote(word)


def _literal(text: str) -> str:
    """DVC would fill in `${...}` from params.yaml."""
    return text.replace("${", r"\${")


def audit_stages(pipeline_text: str) -> dict[str, AuditStage]:
    """By name. They are known by their command, which the user may have edited."""
    return dict(_audit_stages(stages_in(pipeline_text)))


def _audit_stages(stages: Mapping[str, Any]) -> Iterator[tuple[str, AuditStage]]:
    for name, stage in stages.items():
        command = stage.get("do", stage).get("cmd") if isinstance(stage, dict) else None
        for line in command if isinstance(command, list) else [command]:
            if found := re.search(r"(?s)\bmodaudit\s+(evaluate|suite)\s.*--track\b", str(line)):
                if {"foreach", "matrix"} & stage.keys():
                    raise InputError(
                        f"The gate cannot follow the loop of audits {name!r} in {DVC_YAML}. Give each its own stage."
                    )
                words = [part for word in shlex.split(line) for part in re.split(r"(?<=[a-z])=", word, maxsplit=1)]
                after = {"--out": "suite" if found[1] == "suite" else "audit"} | dict(pairwise(words))
                paths = {flag: Path(stage.get("wdir", ""), value) for flag, value in after.items()}
                yield name, AuditStage(paths["--out"], paths["--track"], paths.get("--config"))
