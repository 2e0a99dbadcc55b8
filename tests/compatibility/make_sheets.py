"""Write `sheets/` with the code of commit a1fa9bc: the sheets that it wrote, filled in, and what it made of them.

git worktree add ../modaudit-a1fa9bc a1fa9bc
PYTHONPATH=../modaudit-a1fa9bc/src python tests/compatibility/make_sheets.py
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pandas as pd
from click.testing import CliRunner

import modaudit
from modaudit.cli import main

OUT = Path(__file__).absolute().with_name("sheets")
KEPT = ["traffic.csv", "drawn.csv", "doubtful.csv", "expected.json"]
FIGURES = ["n", "recall", "precision", "false_positive_rate", "prevalence"]


def cli(*arguments):
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def post(number):
    """Every fourth post is rude. Some are scored wrongly, and the first three have the wrong label."""
    group, rude = ["gardeners", "cyclists", "pianists"][number % 3], number % 4 == 0
    text = f"The {group} of plot {number} are {'awful' if rude else 'lovely'}"
    score = 0.95 if rude else 0.03
    return {"id": f"p{number}", "text": text, "score": 0.6 - 0.3 * rude if number % 7 == 6 else score} | {
        "checked": int(rude != (number < 3))
    }


def fill(name, rude, harmless):
    sheet = pd.read_csv(name, dtype=str)
    sheet.assign(label=[rude if "awful" in text else harmless for text in sheet["text"]]).to_csv(name, index=False)


def make():
    pd.DataFrame(map(post, range(60))).to_csv("traffic.csv", index=False)
    cli("sample", "traffic.csv", "--moderator=column:score", "--budget=20", "--out=drawn.csv")
    fill("drawn.csv", "yes", "no")
    drawn = modaudit.evaluate("traffic.csv", "column:score", labels="drawn.csv").metrics["column:score"]
    modaudit.evaluate("traffic.csv", "column:score", label_column="checked", doubtful_labels="doubtful.csv")
    fill("doubtful.csv", "HARMFUL", "SAFE")
    cli("review", "import", "traffic.csv", "doubtful.csv", "--label-column=checked")
    reviewed = modaudit.evaluate("traffic.csv", "column:score", label_column="checked").metrics["column:score"]
    expected = {
        "drawn": {figure: drawn[figure] for figure in [*FIGURES, "drew_sample"]},
        "reviewed": {figure: reviewed[figure] for figure in FIGURES[:-1]},
    }
    Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    OUT.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["MODAUDIT_CACHE"] = "cache"
        make()
        for name in KEPT:
            shutil.copy(name, OUT)
