import functools
from contextlib import ExitStack

import hypothesis
import pytest
from programs import MIRROR

from modaudit.core.console import collect_seldom

collect_seldom()
# The workers share the cores, so a test's time says nothing.
hypothesis.settings.register_profile("untimed", deadline=None, suppress_health_check=[hypothesis.HealthCheck.too_slow])
hypothesis.settings.load_profile("untimed")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests go to one worker, since they share fixtures. The order lets the workers end together.

    One worker starts on the pipeline's run, which takes longest, and the others on the files with slow tests. The
    other files that need that run come last, for whichever worker is free.
    """
    slow = {item.path for item in items if item.get_closest_marker("slow")}

    def place(item):
        if item.path.parent.name == "pipeline":
            return 0 if item.path.name == "test_repro.py" else 3
        return 1 if item.path in slow else 2

    items.sort(key=place)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture(scope="session", autouse=True)
def terminal_width():
    """Tables wrap at it, also in the fixtures that a module's tests share."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLUMNS", "110")
        yield


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Every test gets its own folder and cache, and neither a key nor a mirror. Models run on the CPU."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MODAUDIT_CACHE", str(tmp_path / ".cache"))
    monkeypatch.setenv("MODAUDIT_DEVICE", "cpu")
    for name in ("MODAUDIT_MIRROR", "OPENAI_API_KEY", "OPENAI_BASE_URL", "AZURE_OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def mirror():
    """Only a machine with no mirror at all may skip the tests on public data."""
    if MIRROR is None:
        pytest.skip("there is no mirror of the public data")
    assert (MIRROR / "hatecheck").is_dir(), f"The mirror {MIRROR} lacks HateCheck. Set MODAUDIT_MIRROR= to use none."
    return MIRROR


@pytest.fixture(scope="session")
def started_browser(tmp_path_factory):
    """Starts an engine when it is first asked for, and keeps it for the session."""
    from browsers import Browser

    with ExitStack() as running:

        @functools.cache
        def started(engine):
            browser = Browser(engine, tmp_path_factory.mktemp("downloads"))
            running.callback(browser.quit)
            return browser

        yield started


@pytest.fixture(params=["chromium", "firefox"])
def browser(request, started_browser):
    """A test that asks for it runs in each engine. See `Browser` in browsers.py."""
    return started_browser(request.param)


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
