"""A hub on loopback. Each look-up runs in its own process, since the hub's client reads HF_ENDPOINT at import."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from servers import Response, refusing, serve

COMMIT = "c" * 40
FILES = ["config.json", "consolidated.safetensors", "model.safetensors", "pytorch_model.bin", "onnx/config.json"]
LOCATE = """
from modaudit import ModauditError, hub
try:
    files = hub.locate("acme/model")
    print(files.revision, *sorted(path.name for path in files.folder.iterdir()))
except ModauditError as error:
    print(type(error).__name__, error)
"""


def locate(url):
    env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    env |= {"HF_ENDPOINT": url, "HF_HOME": str(Path("hub").absolute())}
    return subprocess.run([sys.executable, "-c", LOCATE], env=env, capture_output=True, text=True, check=True).stdout


def hub(request):
    if request.path.startswith("/api/"):
        return {"id": "acme/model", "sha": COMMIT, "siblings": [{"rfilename": name} for name in FILES]}
    return Response("{}", headers={"X-Repo-Commit": COMMIT, "ETag": request.path.rpartition("/")[2]})


@pytest.mark.parametrize("answer", [Response(status=404), Response("<html>Please log in</html>")])
def test_a_hub_that_does_not_serve_the_model(answer):
    with serve(lambda _: answer) as server:
        assert locate(server.url).startswith("Unavailable The hub does not serve acme/model.")


def test_one_copy_of_the_weights_is_fetched_and_serves_while_the_hub_is_down():
    with refusing() as down, serve(hub) as server:
        assert locate(server.url) == locate(down) == f"{COMMIT} config.json model.safetensors\n"
        next(Path("hub").rglob("snapshots/*/model.safetensors")).unlink()
        assert locate(down).startswith("Unavailable")
