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
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path / "dist", source, cwd=home)
    run(sys.executable, "-m", "venv", tmp_path / "venv", cwd=home)
    pip, modaudit = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/modaudit"
    for origin in (next((tmp_path / "dist").glob("*.whl")), f"git+{source.as_uri()}"):
        run(
            pip,
            "install",
            "--quiet",
            "--no-compile",
            "--constraint",
            ROOT / "constraints.txt",
            origin,
            cwd=home,
            env=env,
        )
        run(modaudit, "evaluate", "--sample", 5, cwd=home, env=env)
        assert json.loads((home / "audit/metrics.json").read_text())["zero-shot"]["outcomes"]["ok"] == 5
        assert "Findings" in (home / "audit/report.html").read_text()
        assert "extra `attack`" in run(modaudit, "attack", "starter", "--moderator=x", "--out=x", cwd=home, status=2)
        run(pip, "uninstall", "--yes", "modaudit", cwd=home, env=env)
        shutil.rmtree(home / "audit")
    shutil.rmtree(tmp_path / "venv")


def test_help_imports_no_heavy_library(tmp_path):
    imports = run(sys.executable, "-X", "importtime", "-m", "modaudit", "--help", cwd=tmp_path)
    assert "Commands:" in imports
    assert not {line.split("|")[-1].strip() for line in imports.splitlines()} & {"numpy", "pandas", "torch", "pydantic"}
