"""The two remotes, against a real S3 server that enforces credentials."""

import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas as pd
import pytest
from programs import ROOT, commit, program

from modaudit.core.files import read_yaml
from modaudit.sets.textset import TextSet

MAY_BE_OPEN = {
    "data/status",
    "data/passed/${key}.json",
    "data/results",
    "data/robustness",
    "data/comparisons.json",
    "reports/report.html",
    "reports/tables",
}
TEAM = {"AWS_ACCESS_KEY_ID": "team", "AWS_SECRET_ACCESS_KEY": "team-secret"}
READER = {"AWS_ACCESS_KEY_ID": "reader", "AWS_SECRET_ACCESS_KEY": "reader-secret"}


def outputs():
    for stage in read_yaml(ROOT / "dvc.yaml")["stages"].values():
        stage = stage.get("do", stage)
        for out in [*stage.get("outs", []), *stage.get("metrics", []), *stage.get("plots", [])]:
            yield next(iter(out.items())) if isinstance(out, dict) else (out, {})


def test_every_output_goes_to_git_or_to_a_named_remote():
    for path, options in outputs():
        if options.get("cache") is False:
            assert path.startswith("metrics/"), f"{path} would go into git"
        else:
            assert options.get("remote") == ("open" if path in MAY_BE_OPEN else "gated"), path


@pytest.mark.slow
def test_no_text_is_in_git_in_the_open_outputs_or_in_data_docs(reproduced):
    folder = reproduced.folder
    sets = [TextSet.load(path) for path in folder.glob("data/*/**/*.parquet") if path.parts[-3] in ("sets", "data")]
    texts = pd.concat(text_set.rows["text"] for text_set in sets if text_set.name != "starter")
    starter = (folder / "src/modaudit/sets/data/starter.csv").read_text()
    # Runs of plain words, which no format would escape.
    phrases = {p for p in texts.str.extract(r"((?:[a-z]+ ){7})", expand=False).dropna() if p not in starter}
    phrases |= set(TextSet.load(folder / "data/sets/public/starter.parquet").rows["text"])
    places = ["metrics", "expectations", "dvc.lock", "reports/data-docs", *(p.partition("$")[0] for p in MAY_BE_OPEN)]
    assert len(phrases) > 400
    (folder.parent / "phrases.txt").write_text("\n".join(phrases))
    assert reproduced.run("grep", "-rlFf", folder.parent / "phrases.txt", *places, status=1) == ""
    assert reproduced.run("git", "ls-files", "data", "models", "reports").split() == [
        "data/README.md",
        "models/README.md",
    ]


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@pytest.fixture
def s3(tmp_path):
    import botocore.session
    from botocore.exceptions import BotoCoreError, ClientError

    def identity(keys, actions):
        key, secret = keys.values()
        return {"name": key, "credentials": [{"accessKey": key, "secretKey": secret}], "actions": actions}

    identities = [identity(TEAM, ["Admin", "Read", "Write", "List"]), identity(READER, ["Read:open", "List:open"])]
    (tmp_path / "s3.json").write_text(json.dumps({"identities": identities}))
    flags = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = free_ports(len(flags))
    command = [program("weed"), "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={tmp_path}"]
    command += ["-master.telemetry=false", "-s3.port.iceberg=0", f"-s3.config={tmp_path / 's3.json'}"]
    command += ["-master.volumeSizeLimitMB=1024", "-volume.max=30", "-volume.minFreeSpace=0"]
    command += [f"{flag}={port}" for flag, port in zip(flags, ports, strict=True)]
    url = f"http://127.0.0.1:{ports[0]}"
    client = botocore.session.get_session().create_client(
        "s3", "us-east-1", endpoint_url=url, **{k.lower(): v for k, v in TEAM.items()}
    )
    with (tmp_path / "s3.log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            for _ in range(120):
                with suppress(BotoCoreError, ClientError):
                    client.create_bucket(Bucket="open")
                    break
                time.sleep(0.5)
            client.create_bucket(Bucket="gated")
            yield url
        finally:
            server.kill()


@pytest.mark.slow
def test_the_team_pulls_everything_and_a_reader_only_what_is_open(clone, s3, tmp_path):
    for remote in ("open", "gated"):
        clone.run("dvc", "remote", "modify", remote, "url", f"s3://{remote}/modaudit")
        clone.run("dvc", "remote", "modify", remote, "endpointurl", s3)
    commit(clone.folder)
    clone.run("dvc", "push", **TEAM)

    def fresh(name):
        clone.run("git", "clone", "-q", ".", tmp_path / name)
        return type(clone)(tmp_path / name, tmp_path / f"{name}-cache")

    member = fresh("member")
    member.run("dvc", "pull", **TEAM)
    assert member.repro(MODAUDIT_MIRROR="") == ["fetch"]
    assert member.changes() == ""

    reader = fresh("reader")
    reader.run("modaudit", "pull-open", **READER)
    assert (reader.folder / "reports/report.html").read_bytes() == (clone.folder / "reports/report.html").read_bytes()
    assert reader.changes() == ""
    assert "ERROR" in reader.run("dvc", "pull", "models/minilm", status=None, **READER)
    assert not [
        *reader.folder.glob("data/**/*.parquet"),
        *reader.folder.glob("models/*/*"),
        *reader.folder.glob("data/raw"),
    ]


def test_a_sized_stage_that_the_run_cache_can_restore_depends_on_the_size():
    for name, stage in read_yaml(ROOT / "dvc.yaml")["stages"].items():
        stage = stage.get("do", stage)
        options = [own for out in [*stage["outs"], *stage.get("metrics", [])] for own in out.values()]
        if "size" in stage.get("params", []) and all(
            own.get("cache", True) and not own.get("persist") for own in options
        ):
            assert "data/status/size.json" in stage["deps"], name


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_error(403)

    do_HEAD = do_GET


def test_pull_open_never_contacts_the_gated_remote(tmp_path, cli):
    """One stage writes a folder for each remote, and the gated one is a server that notes its callers."""
    from dvc.repo import Repo

    outs = [{name: {"remote": name}} for name in ("open", "gated")]
    command = "mkdir open gated && echo 1 > open/a && echo 2 > gated/b"
    Path("dvc.yaml").write_text(json.dumps({"stages": {"both": {"cmd": command, "outs": outs}}}))
    with Repo.init(no_scm=True) as repo:
        with repo.config.edit() as config:
            config["core"]["analytics"] = False
            config["remote"] = {name: {"url": str(tmp_path / f"{name}-remote")} for name in ("open", "gated")}
        repo.reproduce()
        repo.push()
    for folder in ("open", "gated", ".dvc/cache"):
        shutil.rmtree(folder)
    with HTTPServer(("127.0.0.1", 0), Refusing) as server, Repo() as repo:
        server.paths = []
        threading.Thread(target=server.serve_forever).start()
        try:
            with repo.config.edit() as config:
                config["remote"]["gated"] = {"url": f"http://127.0.0.1:{server.server_port}/gated"}
            cli("pull-open")
        finally:
            server.shutdown()
    assert Path("open/a").read_text() == "1\n" and not Path("gated").exists() and server.paths == []
