"""2,000 rows against a server that fails in every way, with a kill half-way and a rerun."""

import json
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from servers import DROP, HANG, chat_reply, error, moderation_reply, serve

ROWS, CONNECTIONS = 2000, 8
SHORT = object()
FAULTS = [error(429, headers={"Retry-After": "0.01"}), error(500), DROP, SHORT, error(503), HANG]


def truth(number):
    return "filtered" if number % 97 == 0 else "HATE" if number % 3 == 0 else "SAFE"


class Service:
    """Every fifth call meets a fault, unless that same call has had two already."""

    def __init__(self):
        self.paid, self.faults, self._failed = Counter(), Counter(), Counter()
        self.kill = None
        self._calls, self._lock = 0, threading.Lock()

    def __call__(self, request):
        chat = "messages" in request.body
        numbers = tuple(int(text.split()[-1]) for text in ([request.post] if chat else request.body["input"]))
        labels = [truth(number) for number in numbers]
        with self._lock:
            self._calls += 1
            if self._calls % 5 == 0 and self._failed[numbers] < 2:
                self._failed[numbers] += 1
                # Time-outs are slow, so there are only a few.
                kind = self._calls // 5 % (len(FAULTS) - (self.faults[FAULTS.index(HANG)] >= 4))
                self.faults[kind] += 1
                short = {"choices": []} if chat else moderation_reply([{"hate": 0.9}] * (len(numbers) - 1))
                return short if FAULTS[kind] is SHORT else FAULTS[kind]
            if "filtered" in labels and len(labels) > 1:
                return error(400, "content_filter")
            self.paid.update(numbers)
            if self.kill and len(self.paid) >= ROWS // 2:
                self.kill()
        if "filtered" in labels:
            return error(400, "content_filter")
        return chat_reply(labels[0]) if chat else moderation_reply([{"hate": float(x == "HATE")} for x in labels])


@pytest.mark.parametrize(("spec", "batch"), [("chat:model", 1), ("openai-moderation", 16)])
def test_every_row_gets_its_outcome_and_only_calls_in_flight_are_paid_twice(spec, batch):
    rows = {"text": [f"Post {n}" for n in range(ROWS)], "label": ["SAFE" if n % 3 else "HATE" for n in range(ROWS)]}
    pd.DataFrame(rows).to_csv("rows.csv", index=False)
    limits = {"concurrency": CONNECTIONS, "backoff": 0.001, "timeout": 2, "tokens_per_minute": None}
    command = [sys.executable, "-m", "modaudit", "evaluate", "rows.csv", "--moderator", "it", "--config", "config.yaml"]
    service = Service()
    with serve(service) as server:
        entry = {"spec": spec, "base_url": server.url, "limits": limits}
        Path("config.yaml").write_text(json.dumps({"moderators": {"it": entry}}))
        with subprocess.Popen(command) as first:
            service.kill = first.kill
        service.kill = None
        assert first.returncode == -9
        assert ROWS // 2 <= len(service.paid) < ROWS
        assert not Path("audit").exists()
        subprocess.run(command, check=True)

    table = pd.read_parquet("audit/predictions.parquet")
    assert table["text"].tolist() == rows["text"]
    assert table["verdict"].fillna(table["outcome"]).tolist() == [truth(number) for number in range(ROWS)]
    assert len(service.faults) == len(FAULTS)
    assert max(service.paid.values()) <= 2
    assert service.paid.total() - ROWS <= CONNECTIONS * batch + 8  # With the resumed run's spot checks.
