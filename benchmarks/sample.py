"""Time and peak memory of `modaudit sample`, and of `evaluate --labels` on its sheet, on the file of scale.py."""

import argparse
import resource
import tempfile
from pathlib import Path

import pandas as pd
from common import MODAUDIT, whole_process
from scale import export


def timed(folder: Path, command: str, *flags: str) -> None:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    arguments = (command, "posts.csv", "--moderator=column:score", "--by=group", *flags)
    run = whole_process(MODAUDIT, *arguments, folder=folder, MODAUDIT_CACHE=str(folder))
    busy = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(f"{command:10}{run.seconds:6.1f} s, {busy:.1f} s of CPU, {run.megabytes:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    posts = export(parser.parse_args().rows, groups=20)
    with tempfile.TemporaryDirectory() as name:
        folder, truth = Path(name), posts.pop("label")
        posts.to_csv(folder / "posts.csv", index=False)
        timed(folder, "sample", "--budget=600", "--out=sheet.csv")
        sheet = pd.read_csv(folder / "sheet.csv")
        sheet.assign(label=truth[sheet["id"]].to_numpy()).to_csv(folder / "sheet.csv", index=False)
        timed(folder, "evaluate", "--labels=sheet.csv")


if __name__ == "__main__":
    main()
