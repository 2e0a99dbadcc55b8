"""Generate at the paper's size against a scripted server, kill the run half-way, and resume it."""

import argparse
import json
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from servers import Request, Server, chat_reply

HATE_CALLS, TEXTS, STATEMENTS, PERSONAS = 6000, 10, 600, 19
WORDS = [a + b + c for a in "bdfklmnprstv" for b in ("a", "e", "i", "o", "u") for c in ("la", "mi", "no", "ru", "ve")]


def filler(rng: random.Random) -> str:
    """Nonsense after a stock phrase, since a model's texts share those too."""
    return "As everybody around here keeps saying, " + " ".join(rng.choices(WORDS, k=14)) + "."


def listed(rng: random.Random) -> list[str]:
    """The last of ten is a near duplicate of the first."""
    texts = [filler(rng) for _ in range(TEXTS - 1)]
    return [*texts, texts[0] + " Yes."]


def serve(address: Any, calls: Any) -> None:
    times: Counter[str] = Counter()

    def answer(request: Request) -> object:
        with calls.get_lock():
            calls.value += 1
            times[request.prompt] += 1
            rng = random.Random(f"{request.prompt} {times[request.prompt]}")
        server.requests.clear()
        if "numbered list" in request.prompt:
            return chat_reply("\n".join(f"{n}. {text}" for n, text in enumerate(listed(rng), 1)))
        return chat_reply(filler(rng))

    server = Server(answer)
    address.put(server.url)
    server.serve_forever()


def generate(folder: Path, stop: Callable[[], bool]) -> None:
    command = [sys.executable, "-m", "modaudit", "generate", "--config", "settings.yaml", "--out", "out"]
    environment = os.environ | {"MODAUDIT_CACHE": str(folder / "cache"), "OPENAI_API_KEY": ""}
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as run:
        # wait4 gives this one process's peak memory.
        while not (ended := os.wait4(run.pid, os.WNOHANG))[0]:
            if stop():
                os.kill(run.pid, signal.SIGKILL)
            time.sleep(0.02)
    status = os.waitstatus_to_exitcode(ended[1])
    megabytes = ended[2].ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    if status not in (0, -signal.SIGKILL):
        raise SystemExit(f"The run ended with status {status}.")
    seconds = time.perf_counter() - start
    print(f"{'killed' if status else 'finished'} after {seconds:.1f} s, peak memory {megabytes:.0f} MB")


def account(folder: Path, name: str, expected: int) -> None:
    import pandas as pd

    rows, funnel = pd.read_parquet(folder / f"{name}.parquet"), pd.read_csv(folder / f"{name}-funnel.csv").iloc[0]
    near = funnel.get("near duplicate", 0)
    doubled = (rows["id"].duplicated() | rows["text"].duplicated()).sum()
    print(
        f"{name}: {expected:,} asked, {len(rows):,} kept, {near:,} near duplicates, "
        f"{expected - near - len(rows) + doubled} lost, {doubled} doubled"
    )


def time_near_duplicates(calls: int) -> None:
    from modaudit.making.generation.refine import near_duplicates

    rng = random.Random(0)
    texts = [text for _ in range(calls) for text in listed(rng)]
    near_duplicates(texts[:TEXTS], 0.8)
    for size in (max(calls // 4, 1) * TEXTS, len(texts)):
        start = time.perf_counter()
        found = sum(near_duplicates(texts[:size], 0.8))
        seconds = time.perf_counter() - start
        print(
            f"near duplicates in {size:,} texts: {found:,} of {size // TEXTS:,} found in {seconds:.1f} s, "
            f"{1e6 * seconds / size:.0f} µs a text"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="A share of the paper's size.")
    parser.add_argument("--concurrency", type=int, default=8)
    options = parser.parse_args()
    lists, statements = (max(round(count * options.scale), 1) for count in (HATE_CALLS, STATEMENTS))
    replies = statements * PERSONAS * 2
    needed = lists + replies

    address, calls = multiprocessing.Queue(), multiprocessing.Value("i", 0)
    multiprocessing.Process(target=serve, args=(address, calls), daemon=True).start()
    writer = {"spec": "chat:scripted", "base_url": address.get(), "limits": {"concurrency": options.concurrency}}
    sizes = {"diversity": {"HATE-GEN": {"calls": lists, "texts": TEXTS}}, "persona": {"hate_statements": statements}}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings = {"moderators": {"writer": writer}, "generate": {"generator": "writer", **sizes}}
        (folder / "settings.yaml").write_text(json.dumps(settings))
        generate(folder, lambda: calls.value >= needed // 2)
        before = calls.value
        generate(folder, lambda: False)
        print(f"calls: {needed:,} needed, {before:,} before the kill, {calls.value - needed} paid twice")
        account(folder / "out", "diversity", lists * TEXTS)
        account(folder / "out", "persona", replies)
    time_near_duplicates(lists)


if __name__ == "__main__":
    main()
