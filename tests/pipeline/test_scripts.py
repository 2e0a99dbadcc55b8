"""`make repro` with SIZE and MODEL, `make dry-run` and `make lock-check`."""

import json
import runpy
from pathlib import Path

import pytest
from audits import make_set
from programs import ROOT

from modaudit.core.errors import InputError
from modaudit.core.files import read_yaml
from modaudit.core.paths import SETS
from modaudit.pipeline.dry_run import step_costs, summary
from modaudit.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def script(name):
    return runpy.run_path(ROOT / f"scripts/{name}.py")


@pytest.fixture
def stale():
    """What `make lock-check` finds in a small repository that was reproduced, and whose data is gone."""
    from dvc.repo import Repo

    stages = {
        "make": {"cmd": "mkdir -p data && cp code data/a", "deps": ["code"], "params": ["seed"], "outs": ["data/a"]},
        "count": {"cmd": "wc -c < data/a > n", "deps": ["data/a"], "outs": [{"n": {"cache": False}}]},
    }
    for name, text in {"dvc.yaml": json.dumps({"stages": stages}), "params.yaml": "seed: 1", "code": "a"}.items():
        Path(name).write_text(text)
    with Repo.init(no_scm=True) as repo:
        repo.reproduce()
    Path("data/a").unlink()

    def check(*rerun):
        with Repo() as repo:
            for target in rerun:
                repo.reproduce(target)
            return list(script("lock_check")["stale"](repo))

    return check


def test_the_lock_check_needs_no_data_and_names_whatever_changed(stale):
    assert stale() == []
    for name, old, new, found in [
        ("code", "a", "b", "make: code has changed"),
        ("params.yaml", "1", "2", "make: the param seed has changed"),
        ("n", "1", "2", "count: n has changed"),
        ("dvc.yaml", "wc -c", "wc -l", "count: its command has changed"),
        ("dvc.yaml", '["code"]', '["code", "params.yaml"]', "make: params.yaml is not in dvc.lock"),
        ("dvc.lock", "  count:", "  other:", "count: it is not in dvc.lock"),
    ]:
        text = Path(name).read_text()
        Path(name).write_text(text.replace(old, new))
        assert stale() == [found]
        Path(name).write_text(text)
    Path("code").write_text("b")
    assert stale("make") == ["count: it ran on another data/a than the one that dvc.lock records as made"]


def test_a_model_writes_whatever_the_generator_wrote():
    varied, params = script("repro")["varied"], read_yaml(ROOT / "params.yaml")
    assert varied(params, "default", None) == params
    usual = Settings.parse(params | {"size": "full"}, "params").generate.generator
    generate = Settings.parse(varied(params, "full", "chat:mine"), "params").generate
    assert generate.generator == "chat:mine" and usual not in generate.extended.generators
    with pytest.raises(InputError, match="No moderator is named 'mine'"):
        varied(params, "full", "mine")


def test_the_dry_run_totals_generation_judging_and_scoring():
    """Nothing listens at the address, so a call would fail."""
    make_set([1, 0] * 15, "starter").save(SETS / "public/starter.parquet")
    entry = {"spec": "chat:m", "base_url": "http://127.0.0.1:9/v1", "limits": {"requests_per_minute": 1}}
    generate = {"generator": "paid", "judge": "paid", "diversity": {"HATE-GEN": {"calls": 6, "texts": 5}}}
    generate |= {"persona": {"hate_statements": 0, "claim_statements": 0}, "extended": {"generators": []}}
    moderators = {"paid": entry | {"price": {"per_thousand": 1000}}, "unpriced": entry | {"sets": ["starter"]}}
    settings = Settings(sets={"starter": {}}, generate=generate, moderators=moderators, audit=list(moderators))
    costs, left_out = step_costs(settings)
    calls = {(cost.step, cost.asked.name): cost.asked.calls for cost in costs}
    assert calls.pop(("diversity, writing", "paid")) == 6
    assert (calls.pop(("scoring", "paid")), calls.pop(("scoring", "unpriced"))) == (60, 30)
    assert (judging := sum(calls.values())) >= 30
    total = summary(costs, left_out).splitlines()[-1]
    assert total.startswith(f"In all: {96 + judging} calls, {(96 + judging) / 60:.1f} hours")
    assert f"${66 + judging:.2f} and the unknown cost of unpriced" in total
