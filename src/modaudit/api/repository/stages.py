"""The audit stage in the user's dvc.yaml, and what it keeps in git."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from modaudit.api.repository.pipeline_file import DVC_YAML, stages_in
from modaudit.core.errors import InputError

SETTINGS = Path("modaudit.yaml")
SNAPSHOT = "gate.json"
FIGURES = "figures"
_COMMAND = ["modaudit", "evaluate"]


class AuditStage(NamedTuple):
    out: Path
    """The whole audit, which holds texts."""
    tracked: Path
    """Its figures, which go into git."""
    config: Path | None

    def definition(self, arguments: Sequence[str], dependencies: Sequence[Path]) -> dict[str, Any]:
        """For dvc.yaml. `arguments` are those of `evaluate`, but for this stage's own three."""
        paths = {"--config": self.config, "--out": self.out, "--track": self.tracked}
        flags = [word for flag, path in paths.items() if path for word in (flag, path.as_posix())]
        return {
            "desc": "Measure whom the moderator fails",
            "cmd": _literal(" ".join(map(_quoted, [*_COMMAND, *arguments, *flags]))),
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
            if re.search(r"(?s)\bmodaudit\s+evaluate\s.*--track\b", str(line)):
                if {"foreach", "matrix"} & stage.keys():
                    raise InputError(
                        f"The gate cannot follow the loop of audits {name!r} in {DVC_YAML}. Give each its own stage."
                    )
                words = [part for word in shlex.split(line) for part in re.split(r"(?<=[a-z])=", word, maxsplit=1)]
                after = {"--out": "audit"} | dict(pairwise(words))
                paths = {flag: Path(stage.get("wdir", ""), value) for flag, value in after.items()}
                yield name, AuditStage(paths["--out"], paths["--track"], paths.get("--config"))
