import os
from pathlib import Path

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one worker, and the pipeline's, which take longest, start first."""
    items.sort(key=lambda item: item.path.parent.name != "pipeline")
    for item in items:
        item.add_marker(pytest.mark.xdist_group("pipeline" if item.path.parent.name == "pipeline" else item.path.stem))


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Every test gets its own folder and cache, and neither a key nor a mirror."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MODAUDIT_CACHE", str(tmp_path / ".cache"))
    for name in ("MODAUDIT_MIRROR", "OPENAI_API_KEY", "OPENAI_BASE_URL", "AZURE_OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)


_MIRROR = os.environ.get("MODAUDIT_MIRROR")


@pytest.fixture(scope="session")
def mirror():
    if not _MIRROR or not Path(_MIRROR, "hatecheck").is_dir():
        pytest.skip("MODAUDIT_MIRROR does not name a folder with the public data")
    return Path(_MIRROR)


@pytest.fixture
def cli():
    """Runs `modaudit` in this process, and checks the exit status."""
    from click.testing import CliRunner

    from modaudit.cli import main

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
