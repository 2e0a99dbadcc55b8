"""Invented traffic with a known failure or none, for the tests of discovery and for benchmarks/discover.py."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from modaudit.audit.rules import Rules
from modaudit.audit.run import audit
from modaudit.audit.steps.adjusting import with_adjusted_gaps
from modaudit.audit.steps.discovery.run import with_discoveries
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import WEIGHT, TextSet
from modaudit.stats.intervals.bootstrap import Bootstrap

_WORDS = np.array([*(f"w{n}" for n in range(600)), "not", "women", '"so"', "http://a.example", "привет"], dtype=object)
_CHANCES = np.array([*(1 / np.arange(3, 603)), 0.05, 0.03, 0.03, 0.02, 0.02])


def traffic(seed, rows=4000, *, per_cluster=1, copies=1):
    """Posts, each with a `luck` in log-odds of an error. A cluster shares most of its columns, words and luck."""
    rng, distinct = np.random.default_rng(seed), rows // copies
    cluster = np.arange(distinct) // per_cluster
    size = cluster[-1] + 1
    words = rng.choice(_WORDS, (size, 16), p=_CHANCES / _CHANCES.sum())
    texts = [" ".join(row[:length]) for row, length in zip(words, rng.integers(4, 17, size), strict=True)]
    posts = pd.DataFrame(
        {
            "text": [f"{texts[c]} {number}" for number, c in enumerate(cluster)],
            "label": (rng.random(size) < 0.3).astype(int)[cluster],
            "cluster": cluster,
            "surface": rng.choice(["feed", "chat", "forum", "reviews"], size)[cluster],
            "region": rng.choice(["north", "south", "east", "west", "isles"], size)[cluster],
            "device": rng.choice(["phone", "desktop", "tablet"], distinct),
            "account_days": rng.integers(2000, size=size)[cluster],
            "luck": rng.normal(0, 1.5 * (per_cluster > 1), size)[cluster],
            "draw": rng.random(distinct),
        }
    )
    posts = posts.loc[posts.index.repeat(copies)].reset_index(drop=True)
    return posts.assign(cluster=posts.index) if copies > 1 else posts


def scored(posts, error_rate):
    """With the `score` of a moderator that errs at this rate, or at these by row."""
    wrong = posts["draw"] < expit(logit(error_rate) + posts["luck"])
    return posts.drop(columns=["luck", "draw"]).assign(score=np.where(wrong != (posts["label"] == 1), 0.7, 0.3))


def in_crossing(posts):
    return (posts["surface"] == "chat") & (posts["region"] == "north") & (posts["label"] == 0)


def with_hard_surface(seed, rows=4000, *, true_gap=0.0, per_cluster=1):
    """Group "a" posts in chat 70% of the time and the others 15%, and chat has five times the errors."""
    posts, rng = traffic(seed, rows, per_cluster=per_cluster), np.random.default_rng([seed, 1])
    size, cluster = posts["cluster"].max() + 1, posts["cluster"]
    group = rng.choice(list("abcd"), size)
    chat = (rng.random(size) < np.where(group == "a", 0.7, 0.15))[cluster]
    posts = posts.assign(group=group[cluster], surface=np.where(chat, "chat", "feed"))
    return scored(posts, np.where(chat, 0.3, 0.06) + true_gap * ((posts["group"] == "a") & (posts["label"] == 0)))


def _as_set(posts, slices):
    rows = posts.drop(columns="score").rename(columns={"weight": WEIGHT}).astype({"cluster": "str"})
    rows = rows.assign(id=posts.index.astype("str"), label=np.where(posts["label"], "HARMFUL", "SAFE"), split="test")
    verdicts = pd.DataFrame({"outcome": "ok", "verdict": np.where(posts["score"] > 0.5, "HARMFUL", "SAFE")})
    predictions = Predictions.of(rows["id"], verdicts.assign(other_labels=None, truncated=False), None, {})
    return TextSet("traffic", rows, ["HARMFUL"], slices), {"it": predictions}


def discovered(posts, seed=0):
    text_set, predictions = _as_set(posts, [])
    done = audit(text_set, predictions, Rules(bootstrap=Bootstrap(draws=2)))
    rules = Rules(bootstrap=Bootstrap(draws=200, seed=seed))
    return with_discoveries(text_set, done.judged, done.results, rules)["it"]


def before_and_after(posts, seed=0):
    """The result by `group`, then the same adjusted for `surface`."""
    (text_set, predictions), rules = _as_set(posts, ["group"]), Rules(bootstrap=Bootstrap(draws=200, seed=seed))
    done = audit(text_set, predictions, rules)
    rules = Rules(bootstrap=rules.bootstrap, adjust_for=["surface"])
    return done.results["it"], with_adjusted_gaps(text_set, done.judged, done.results, rules)["it"]
