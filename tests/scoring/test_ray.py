"""`--engine ray` on a real cluster of two nodes on loopback."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest
import tiny_models
from programs import run

pytestmark = pytest.mark.slow

CLUSTER = """
import sys
from ray.cluster_utils import Cluster

cluster = Cluster()
# Ray takes a node's word for its GPUs, so these exercise the scheduling on any machine.
options = {"num_cpus": 1, "num_gpus": 1, "object_store_memory": 200 * 2**20, "node_ip_address": "127.0.0.1"}
cluster.add_node(include_dashboard=False, **options)
cluster.add_node(**options)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""
# The real classifier. It notes where it runs, and the first actor to reach its third batch is killed.
DYING = """
import os, signal, sys, time
from pathlib import Path
import modaudit, ray
from modaudit.moderators.local.classifier import ClassifierModerator
from modaudit.moderators.settings import ModeratorSettings

here = Path.cwd()

class Dying(ClassifierModerator):
    calls = 0

    def __call__(self, texts):
        self.calls += 1
        (here / f"node-{ray.get_runtime_context().get_node_id()}").touch()
        deadline = time.monotonic() + 60
        while len(list(here.glob("node-*"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.1)
        if self.calls == 3 and not (here / "killed").exists():
            (here / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().__call__(texts)

moderators = {"hf:model": Dying("model", ModeratorSettings())}
modaudit.evaluate("posts.csv", moderators, engine="ray", no_cache=True).save("killed-run")
"""


@pytest.fixture(scope="module")
def cluster():
    """The variables that lead to it."""
    with tempfile.TemporaryDirectory(dir="/tmp") as home:  # Ray's socket paths must be short.
        # Without this file, Ray's head asks the clouds' metadata addresses where it runs, even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        variables = {"HOME": home, "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        variables["RAY_TMPDIR"] = home
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", CLUSTER], env=os.environ | variables, **pipes) as process:
            address = process.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield variables | {"RAY_ADDRESS": address}


def predictions(folder):
    return pd.read_parquet(Path(folder, "predictions.parquet"))


@pytest.fixture
def evaluate(cluster, tmp_path):
    texts = [f"Post {n} says {'so ' * (n % 17)}" for n in range(900)]
    pd.DataFrame({"text": texts * 2, "label": [0, 1, 1] * 600, "score": 0.3}).to_csv("posts.csv", index=False)
    tiny_models.classifier(tmp_path / "model")

    def on_ray(*flags, status=0):
        command = (sys.executable, "-m", "modaudit", "evaluate", "posts.csv", "--engine=ray", *flags)
        return run(*command, cwd=tmp_path, env=os.environ | cluster, status=status)

    return on_ray


def test_the_predictions_are_the_local_ones_also_when_a_worker_is_killed(evaluate, cli, cluster, tmp_path):
    Path("mine.py").write_text("def score(texts): return [len(text) / 100 for text in texts]")
    moderators = ["--moderator=hf:model", "--moderator=python:mine:score", "--moderator=column:score"]
    cli("evaluate", "posts.csv", *moderators, "--no-cache", "--out=local")
    sys.modules.pop("mine")
    assert evaluate(*moderators, "--ray-actors=1", "--out=ray").count("Sending 900 texts to Ray on 127.0.0.1") == 2
    pd.testing.assert_frame_equal(predictions("ray"), predictions("local"), rtol=0, atol=1e-6)
    assert "Sending" not in evaluate(moderators[0])

    run(sys.executable, "-c", DYING, cwd=tmp_path, env=os.environ | cluster)
    assert Path("killed").exists() and len(list(tmp_path.glob("node-*"))) == 2
    columns = ["id", "prediction", "score"]
    local = predictions("local").query("moderator == 'hf:model'")
    pd.testing.assert_frame_equal(predictions("killed-run")[columns], local[columns], rtol=0, atol=1e-6)


def test_what_goes_wrong_on_the_cluster_is_told_in_one_line(evaluate):
    Path("broken.py").write_text("def score(texts): raise KeyError('model')")
    output = evaluate("--moderator=python:broken:score", "--ray-actors=1", status=2)
    assert "error: On a Ray node: python:broken:score raised KeyError" in output and "Traceback" not in output
    assert "2 CPUs and 2 GPUs, too few for 3" in evaluate("--moderator=python:broken:score", "--ray-actors=3", status=2)


def test_without_the_extra_or_the_engine_the_flags_say_what_is_missing(cli, monkeypatch):
    assert "need --engine ray" in cli("evaluate", "--ray-actors=2", status=2).output
    monkeypatch.setitem(sys.modules, "ray.data", None)
    assert "the extra `ray`" in cli("evaluate", "--engine=ray", status=2).output
