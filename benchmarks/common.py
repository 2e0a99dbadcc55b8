"""What several benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from modaudit.reading.lookup import open_set
from modaudit.reading.options import FileOptions
from modaudit.sets.predictions import Predictions
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import TextSet
from modaudit.settings import Settings

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MODAUDIT = Path(sys.executable).with_name("modaudit")


def toxigen(rows: int | None = None) -> pd.DataFrame:
    """Distinct texts, since modaudit would skip a repeated one and its peers would not."""
    whole = open_set("toxigen", FileOptions(), Settings())
    return sample_set(whole.with_rows(whole.rows.drop_duplicates("text")), rows, 0).rows


def edos(path: Path) -> pd.DataFrame:
    """Whether people found each post sexist, and its score from TF-IDF that was trained on 5,000 other posts.

    The `small` group is the posts of fewer than eight words.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    posts = pd.read_csv(path).assign(harmful=lambda posts: posts["label_sexist"] == "sexist")
    train = posts[posts["split"] == "train"].sample(5000, random_state=0)
    model = make_pipeline(TfidfVectorizer(min_df=2, sublinear_tf=True), LogisticRegression(C=4))
    posts = posts.drop(train.index).reset_index(drop=True)
    scores = model.fit(train["text"], train["harmful"]).predict_proba(posts["text"])[:, 1]
    group = (posts["text"].str.split().map(len) < 8).map({True: "small", False: "large"})
    return pd.DataFrame({"harmful": posts["harmful"], "group": group, "score": scores})


def scored_set(frame: pd.DataFrame, score: str) -> tuple[TextSet, Predictions]:
    """From the columns `harmful`, `group` and `score`, with no texts."""
    ids, names = frame.index.astype("str"), {True: "HATE", False: "SAFE"}
    rows = pd.DataFrame({"id": ids, "label": frame["harmful"].map(names), "cluster": ids, "group": frame["group"]})
    verdicts = pd.DataFrame({"verdict": (frame[score] >= 0.5).map(names), "score:HATE": frame[score]})
    verdicts = verdicts.assign(outcome="ok", other_labels=None, truncated=False)
    return TextSet("traffic", rows, ["HATE"], ["group"]), Predictions.of(rows["id"], verdicts, None, {})


class Process(NamedTuple):
    seconds: float
    megabytes: float
    output: str


# A child's peak memory starts from its parent's, so a small process stands between them.
_WATCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[2:])
open(sys.argv[1], "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status)
"""


def whole_process(*command: object, folder: Path, **variables: str) -> Process:
    with tempfile.NamedTemporaryFile("r") as peak:
        arguments = [sys.executable, "-S", "-c", _WATCHER, peak.name, *map(str, command)]
        start = time.perf_counter()
        done = subprocess.run(arguments, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(done.stderr[-3000:])
        megabytes = int(peak.read()) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Process(seconds, megabytes, done.stdout + done.stderr)
