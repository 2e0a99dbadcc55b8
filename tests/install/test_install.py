"""The package works as installed, outside the checkout."""

import json
import os
import shutil
import sys

import pytest
from programs import ROOT, copy_checkout, run


@pytest.mark.slow
def test_a_wheel_and_a_git_address_each_run_evaluate(tmp_path):
    source, home = copy_checkout(tmp_path / "source"), tmp_path / "elsewhere"
    home.mkdir()
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    python, modaudit = tmp_path / "venv/bin/python", tmp_path / "venv/bin/modaudit"
    uv, pip = (sys.executable, "-m", "uv"), (sys.executable, "-m", "pip", "--python", python)
    links = [f"--find-links={link}" for link in env.get("PIP_FIND_LINKS", "").split()]
    run(*uv, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path / "dist", source, cwd=home, env=env)
    run(*uv, "venv", "--python", sys.executable, tmp_path / "venv", cwd=home, env=env)
    # uv links the dependencies from its cache in seconds. pip then checks them too.
    for install in (
        (*uv, "pip", "install", "--python", python, *links, next((tmp_path / "dist").glob("*.whl"))),
        (*pip, "install", f"git+{source.as_uri()}"),
    ):
        run(*install, "--quiet", "--constraint", ROOT / "constraints.txt", cwd=home, env=env)
        run(modaudit, "evaluate", "--sample", 5, cwd=home, env=env)
        assert json.loads((home / "audit/metrics.json").read_text())["zero-shot"]["outcomes"]["ok"] == 5
        assert "Moderation audit" in (home / "audit/report.html").read_text()
        assert "extra `attack`" in run(modaudit, "attack", "starter", "--moderator=x", "--out=x", cwd=home, status=2)
        run(*uv, "pip", "uninstall", "--python", python, "modaudit", cwd=home, env=env)
        shutil.rmtree(home / "audit")
    shutil.rmtree(tmp_path / "venv")


def test_help_imports_no_heavy_library(tmp_path):
    imports = run(sys.executable, "-X", "importtime", "-m", "modaudit", "--help", cwd=tmp_path)
    assert "Commands:" in imports
    assert not {line.split("|")[-1].strip() for line in imports.splitlines()} & {"numpy", "pandas", "torch", "pydantic"}
