import json
import os
import re
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from filelock import FileLock
from programs import MIRROR, commit, copy_checkout, run

TRACER = Path(__file__).with_name("tracer")


@dataclass
class Clone:
    folder: Path
    cache: Path
    log: str = ""

    @property
    def traces(self):
        """A file per stage that ran, with the files and params that it read."""
        return self.cache / "traces"

    def run(self, *command, status=0, **variables):
        env = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(self.folder / "src"),
            "MODAUDIT_CACHE": str(self.cache),
            "MODAUDIT_MIRROR": str(MIRROR or ""),
            "MODAUDIT_DEVICE": "cpu",
            "MODAUDIT_OFFLINE": "1",
            "HF_HUB_OFFLINE": "1",  # A new revision on the hub would rerun stages in the middle of a test.
            "AWS_EC2_METADATA_DISABLED": "true",
            "DVC_NO_ANALYTICS": "1",
            "DVC_SITE_CACHE_DIR": str(self.cache / "dvc"),
        }
        return run(*command, cwd=self.folder, env=env | variables, status=status)

    def repro(self, *arguments, **options):
        """The stages that ran."""
        self.log = self.run("dvc", "repro", *arguments, **options)
        return re.findall(r"Running stage '(.+)'", self.log)

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new, 1))

    def read(self, name):
        return json.loads((self.folder / name).read_text())

    def changes(self):
        return self.run("git", "status", "--porcelain")


def copy_of(clone, folder):
    """DVC never changes a file in its cache, so those are linked."""

    def link_or_copy(source, target):
        (os.link if "/.dvc/cache/files/" in source else shutil.copy2)(source, target)

    shutil.copytree(clone.folder, folder, copy_function=link_or_copy)
    return replace(clone, folder=folder)


@pytest.fixture(scope="session")
def quick_run(tmp_path_factory):
    """One real run at the quick size, shared by all workers. Tests get copies of it."""
    home = tmp_path_factory.getbasetemp()
    home = (home.parent if "PYTEST_XDIST_WORKER" in os.environ else home) / "quick-run"
    clone, log = Clone(home / "clone", home / "cache"), home / "log"
    with FileLock(home.with_suffix(".lock")):
        if not home.exists():
            clone.cache.mkdir(parents=True)
            copy_checkout(clone.folder)
            clone.edit("params.yaml", "size: default", "size: quick")
            clone.repro("fetch", HF_HUB_OFFLINE="0")
            traced = os.pathsep.join(map(str, [clone.folder / "src", TRACER]))
            clone.repro(PYTHONPATH=traced, STAGE_TRACES=str(clone.traces))
            commit(clone.folder)
            clone.run("modaudit", "paper-ref")
            log.write_text(clone.log)
    assert log.is_file(), "The quick run failed in another worker."
    return replace(clone, log=log.read_text())


@pytest.fixture(scope="session")
def reproduced(quick_run, tmp_path_factory):
    """A clone after that run. Tests that change it take `clone`."""
    return copy_of(quick_run, tmp_path_factory.mktemp("reproduced") / "clone")


@pytest.fixture
def clone(quick_run, tmp_path):
    yield copy_of(quick_run, tmp_path / "clone")
    shutil.rmtree(tmp_path / "clone")
