"""Run the pipeline, or count what it would cost. Run it as `make repro` or `make dry-run`, with SIZE and MODEL.

Given another size or generator than params.yaml's, it works in runs/SIZE, so that the committed results stay.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml
from dvc.repo import Repo

from modaudit.core.console import program
from modaudit.core.errors import InputError
from modaudit.core.files import read_yaml, write_text
from modaudit.core.paths import MODELS, PARAMS, RAW, REPORTS
from modaudit.core.schema import SIZES
from modaudit.moderators import specs
from modaudit.settings import Settings

RUNS = Path("runs")
COPIED = ("dvc.yaml", ".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitignore")
"""DVC and git do not follow links to these."""
NOT_LINKED = (RUNS.name, PARAMS.name, "dvc.lock", "metrics", REPORTS.name, "data", MODELS.name, *COPIED)


def varied(params: dict[str, Any], size: str | None, model: str | None) -> dict[str, Any]:
    """Return the params at this size, with `model` writing whatever the generator wrote."""
    params = params | ({"size": size} if size else {})
    settings = Settings.parse(params, PARAMS)
    if not model:
        return params
    specs.resolve(model, settings.moderators)
    usual, generate = settings.generate, params.get("generate") or {}
    writers = dict.fromkeys(model if name == usual.generator else name for name in usual.extended.generators)
    keep = {model if name == usual.generator else name: rows for name, rows in usual.extended.keep.items()}
    extended = (generate.get("extended") or {}) | {"generators": list(writers), "keep": keep}
    params = params | {"generate": generate | {"generator": model, "extended": extended}}
    Settings.parse(params, PARAMS)
    return params


def _inputs() -> list[Path]:
    """Return the project's files and folders that the pipeline does not write, the user's own data among them."""
    with Repo() as repo:
        outputs = [Path(out.def_path) for out in repo.index.outs]
    beside = [path for path in Path().iterdir() if path.name not in NOT_LINKED and not path.name.startswith(".")]
    within = [*Path("data").glob("*"), *MODELS.glob("*")]
    return beside + [path for path in within if not any(output.is_relative_to(path) for output in outputs)]


def prepare_folder(folder: Path, params: dict[str, Any]) -> None:
    """Make the folder a DVC repository with these params and outputs of its own, and links to all else."""
    for name in COPIED:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(name, folder / name)
    for link in [*folder.glob("*"), *folder.glob("data/*"), *folder.glob("models/*")]:
        if link.is_symlink():
            link.unlink()
    for path in _inputs():
        if not (link := folder / path).exists():
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(Path(*[".."] * (len(link.parts) - 1), path))
    if RAW.is_dir():  # It may hold sets that were put there by hand.
        shutil.copytree(RAW, folder / RAW, dirs_exist_ok=True)
    notice = "# `make repro` writes this file anew. Edit the project's own.\n"
    write_text(folder / PARAMS, notice + yaml.safe_dump(params, sort_keys=False))
    if not (folder / ".git").exists():
        # `dvc metrics diff paper` needs a commit.
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
        author = ["-c", "user.name=modaudit", "-c", "user.email=modaudit@localhost", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", "add", *COPIED, PARAMS], cwd=folder, check=True)
        subprocess.run(["git", *author, "commit", "--quiet", "--no-verify", "-m", "Start"], cwd=folder, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES)
    parser.add_argument("--model", help="The generator: a SPEC, or an entry of `moderators`.")
    parser.add_argument("--dry-run", action="store_true")
    given, folder = parser.parse_args(), Path()
    with program():
        if not isinstance(own := read_yaml(PARAMS), dict):
            raise InputError(f"{PARAMS} holds no settings.")
        if (params := varied(own, given.size, given.model)) != own:
            folder = RUNS / params.get("size", "default")
            prepare_folder(folder, params)
            print(f"Working in {folder}. params.yaml, dvc.lock and metrics/ stay as they are.", flush=True)
    if given.dry_run:
        commands = [["dvc", "repro", "compose"], ["modaudit.pipeline.dry_run"]]
    else:
        commands = [["dvc", "repro"], ["modaudit", "paper-ref"]]
    for command in commands:
        if status := subprocess.run([sys.executable, "-m", *command], cwd=folder, check=False).returncode:
            sys.exit(status)
    if not given.dry_run:
        print(f"The report is {folder / REPORTS / 'report.html'}.")


if __name__ == "__main__":
    main()
