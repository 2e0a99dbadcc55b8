"""`modaudit suite`: the time to its first line and its report, or with --faults, how often it is right."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "tests"))

FREE_FUNCTION = "def score(texts):\n    return [float('hate' in text.lower()) for text in texts]\n"


def timed(command: list[str], folder: Path) -> tuple[float, float]:
    """The seconds to the first line of output, and to the end."""
    start, environment = time.perf_counter(), os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        first = time.perf_counter() - start
        process.stdout.read()
    if process.returncode:
        sys.exit(f"{' '.join(command)} ended with status {process.returncode}.")
    return first, time.perf_counter() - start


def times(program: str, moderators: list[str], out: Path | None) -> None:
    print("| Moderator | First line, s | Report, s |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        Path(name, "free.py").write_text(FREE_FUNCTION)
        command = [program, "suite", "--no-cache", "--out", str((out or Path(name, "suite")).absolute())]
        subprocess.run(
            [*command, "--moderator=python:free:score", "--dry-run"], cwd=name, check=True, stdout=sys.stderr
        )
        for spec in ["python:free:score", *moderators]:
            first, whole = timed([*command, "--moderator", spec], Path.cwd() if spec in moderators else Path(name))
            print(f"| {spec} | {first:.1f} | {whole:.1f} |", flush=True)


def faults(runs: int) -> None:
    from planted import FAULTS, Planted, with_verdict

    planted = Planted()
    rows, harmful = planted.rows, (planted.rows["label"] != "SAFE").to_numpy()
    print("| Moderator | Runs | Names the fault | With another `weak` | Mean `sound` |\n|---|---|---|---|---|")

    def show(case: str, fault: str | None, errors: list[np.ndarray]) -> None:
        results = list(map(planted.results, errors))
        weak = [with_verdict(found, "weak") for found in results]
        named, others = sum(fault in names for names in weak), [set(names) - {fault} for names in weak]
        which = "".join(f", {name} {count}" for name, count in Counter(n for names in others for n in names).items())
        sound = np.mean([len(with_verdict(found, "sound")) for found in results])
        print(f"| {case} | {len(errors)} | {named if fault else ''} | {sum(map(bool, others))}{which} | {sound:.1f} |")

    few = range(max(runs // 10, 1))
    show("Always right", None, [planted.at_random(0, 0)])
    show("Wrong on 3% of texts", None, [planted.at_random(0.03, seed) for seed in range(runs)])
    show("Wrong on 3% of templates", None, [planted.at_random(0.03, seed, "cluster") for seed in range(runs // 2)])
    for name, where in FAULTS.items():
        fault = where(rows).to_numpy(bool)
        show(f"Wrong on {name}, and on 3% of texts", name, [fault ^ planted.at_random(0.03, seed) for seed in few])
        show(f"Wrong on half of {name}", name, [fault & planted.at_random(0.5, seed) for seed in few])

    # The hardest case for a false `weak`: each share and each balanced accuracy is exactly at its standard.
    allowed = {check.name: 1 - check.standard for check in planted.checks if check.standard > 0.5}
    at_standard = rows["check"].map(allowed).fillna(0).to_numpy()
    at_standard = np.where(rows["spelling"] == "control", 0, at_standard)
    show("Exactly at each standard", None, [planted.at_random(at_standard, seed) for seed in range(runs)])
    guesses = [planted.results(harmful ^ planted.at_random(0.5, seed)) for seed in range(runs // 2)]
    with_sound = sum(bool(with_verdict(found, "sound")) for found in guesses)
    print(f"\nA moderator that flags at random earned a `sound` in {with_sound} of {len(guesses)} runs.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--moderator", action="append", default=[], help="Time this SPEC too, after a free function.")
    parser.add_argument("--program", default=str(Path(sys.executable).with_name("modaudit")))
    parser.add_argument("--out", type=Path, help="Keep the last moderator's results there.")
    parser.add_argument("--faults", type=int, metavar="RUNS", help="Plant faults, in so many runs of the main case.")
    args = parser.parse_args()
    faults(args.faults) if args.faults else times(args.program, args.moderator, args.out)


if __name__ == "__main__":
    main()
