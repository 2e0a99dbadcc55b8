"""The checkout, and the programs that some tests need."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def find_mirror(environment, root):
    """As the Makefile finds it, so that a bare `pytest` skips nothing more. An empty variable means none."""
    beside = root.parent / "shared" / "data"
    named = environment.get("MODAUDIT_MIRROR", beside if beside.is_dir() else "")
    return Path(named).absolute() if named else None


MIRROR = find_mirror(os.environ, ROOT)


def missing(name):
    """Skips the test that needs it, except in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def program(*names):
    """The first that is installed."""
    for name in names:
        if path := shutil.which(name) or shutil.which(name, path=ROOT / ".tools" / "bin"):
            return path
    missing(names[0])


def run(*command, cwd, env=None, status=0):
    """Its output and its errors together."""
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert status is None or done.returncode == status, done.stdout[-6000:]
    return done.stdout


def commit(folder, message="Change"):
    run("git", "add", "--all", cwd=folder)
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    run("git", *identity, "commit", "--no-gpg-sign", "--allow-empty", "-qm", message, cwd=folder)


def copy_checkout(folder):
    """A new repository with the checkout's files as they are now, committed or not."""
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", "-q", "-b", "main", cwd=folder)
    commit(folder, "Start")
    return folder
