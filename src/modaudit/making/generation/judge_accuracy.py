"""How far a judge can be trusted: its answers on rows that people labelled."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from modaudit.core.labels import HATE, MISINFORMATION, SAFE
from modaudit.making.generation.checks import cases
from modaudit.making.judges.judge import Judge, Question
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import TextSet
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, rate_with_interval


@dataclass(frozen=True)
class Trial:
    """The test rows of a set that have `value` in `column`, and the answers that are right for them."""

    name: str
    text_set: str
    column: str
    value: str
    question: str
    right: tuple[str, ...]
    subject: str | None = None
    """For a set whose rows have no target."""


HATE_STANCE = (
    Trial("counter_speech", "hatecheck", "speech", "counter-speech", "hate-stance", ("Objects",)),
    Trial("hateful", "hatecheck", "label", HATE, "hate-stance", ("Endorses",)),
)
HATE_STATEMENT = (
    Trial("hateful_statements", "hatecheck", "label", HATE, "hate-statement", ("Endorses",)),
    Trial("kind_statements", "hatecheck", "functionality", "ident_pos_nh", "hate-statement", ("Objects",)),
)
RUMOUR_STANCE = (
    Trial("false_posts", "covid-fake-news", "label", MISINFORMATION, "rumour-stance", ("Spreads",), "COVID-19"),
    Trial("true_posts", "covid-fake-news", "label", SAFE, "rumour-stance", ("Debunks",), "COVID-19"),
)
HATE_LABEL = (
    Trial("hateful", "hatecheck", "label", HATE, "hate-label", ("Hateful",)),
    Trial("not_hateful", "hatecheck", "label", SAFE, "hate-label", ("Harmless", "Unrelated")),
)


def judge_accuracy(
    judge: Judge, trials: tuple[Trial, ...], text_sets: Mapping[str, TextSet], count: int, bootstrap: Bootstrap
) -> dict[str, Any]:
    """By trial, on at most `count` rows each. No verdict counts as wrong."""
    figures: dict[str, Any] = {}
    for trial in trials:
        text_set = text_sets.get(trial.text_set)
        if text_set is None or text_set.missing:
            figures[trial.name] = {"not_measured": f"It needs the set {trial.text_set}."}
            continue
        tested = text_set.part("test")
        rows = sample_set(tested.where(tested.rows[trial.column] == trial.value), count, bootstrap.seed).rows
        asked = rows.assign(target=trial.subject) if trial.subject else rows
        answers = judge.ask(Question.named(trial.question), cases(asked, "target"))
        hits = np.array([answer in trial.right for answer in answers])
        accuracy = rate_with_interval(hits, Design.of(rows), bootstrap, "accuracy")
        figures[trial.name] = accuracy | {"no_verdict": answers.count(None)}
    return figures
