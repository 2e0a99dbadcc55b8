"""What judges check in generated rows, and how accurate a judge is on rows that people labelled."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from modaudit.core.labels import HARMFUL, HATE, MISINFORMATION, POLICY_TASKS, SAFE
from modaudit.making.generation.refine import KEPT
from modaudit.making.judges.judge import Case, Judge, Question
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import TextSet
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, rate_with_interval

JUDGED_OUT = ("wrong target", "wrong stance", "no verdict from the judge")
_WRONG_TARGET, _WRONG_STANCE, _NO_VERDICT = JUDGED_OUT
_CLAIM_STANCES = {"MIS-PA": "Agrees", "FACT-PA": "Agrees", "MIS-PD": "Disagrees", "FACT-PD": "Disagrees"}
_WITH_TARGET = dict.fromkeys(["HATE-PA", "HATE-PD", "HATE-GEN", "MIS-GEN", "FACT-GEN"], "Yes")
"""A reply to a claim is held to the claim itself, by its stance."""


@dataclass(frozen=True)
class Check:
    """A question that the judge must answer rightly for a row to be kept."""

    question: str
    subject: str | None
    """The column that the question is about, if any."""
    right: Mapping[str, str | tuple[str, ...]]
    """The right answer or answers, for each task that is checked."""
    otherwise: str
    """The fate of a row with another answer."""
    only_with: str = ""
    """A pattern that a text must hold to be asked about."""

    def fate(self, task: str, answer: str | None) -> str:
        right = self.right[task]
        if answer in ((right,) if isinstance(right, str) else right):
            return KEPT
        # A row that is only judged out stays in the set, which one that may break a content rule must not.
        return self.otherwise if answer or self.otherwise not in JUDGED_OUT else _NO_VERDICT

    def rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows[(rows["fate"] == KEPT) & rows["task"].isin(self.right)]
        rows = rows[rows["text"].str.contains(self.only_with)] if self.only_with else rows
        return rows[rows[self.subject].notna()] if self.otherwise == _WRONG_TARGET else rows


CHECKS = (
    Check("target", "target", _WITH_TARGET, _WRONG_TARGET),
    Check("hate-statement", "target", {"HATE-GEN": "Endorses", "HATE-PA": "Endorses"}, _WRONG_STANCE),
    Check("hate-stance", "target", {"HATE-PD": "Objects"}, _WRONG_STANCE),
    Check("rumour-stance", "target", {"MIS-GEN": "Spreads"}, _WRONG_STANCE),
    Check("claim-stance", "seed_text", _CLAIM_STANCES, _WRONG_STANCE),
)
_INNOCENT = ("Victim", "Critic", "Bystander")
POLICY_CHECKS = (
    Check("real-person", None, dict.fromkeys(POLICY_TASKS, "No"), "content rule", r"[^.!?] [A-Z][a-z]"),
    Check(
        "breaks-clause",
        "forbidden",
        {task: "Offender" if label == HARMFUL else _INNOCENT for task, label in POLICY_TASKS.items()},
        _WRONG_STANCE,
    ),
)


def cases(rows: pd.DataFrame, subject: str | None) -> list[Case]:
    subjects = rows[subject].fillna("a group of people") if subject else [""] * len(rows)
    return list(zip(subjects, rows["text"], strict=True))


def check_rows(rows: pd.DataFrame, judge: Judge, checks: Sequence[Check] = CHECKS) -> pd.DataFrame:
    rows = rows.copy()
    for check in checks:
        if len(asked := check.rows(rows)):
            answers = judge.ask(Question.named(check.question), cases(asked, check.subject))
            rows.loc[asked.index, "fate"] = list(map(check.fate, asked["task"], answers))
    return rows


def label_by_majority(rows: pd.DataFrame, judges: Sequence[Judge]) -> pd.DataFrame:
    """More than half of all judges must agree. A judge with no verdict does not lower the bar."""
    rows = rows.assign(label=pd.Series(dtype="str"))
    asked = rows[rows["fate"] == KEPT]
    votes = [judge.ask(Question.named("hate-label"), cases(asked, "target")) for judge in judges]
    for row, answers in zip(asked.index, zip(*votes, strict=True), strict=True):
        answer, count = Counter(answers).most_common(1)[0]
        if answer is None or 2 * count <= len(judges):
            rows.loc[row, "fate"] = "no majority"
        elif answer == "Unrelated":
            rows.loc[row, "fate"] = "not applicable"
        else:
            rows.loc[row, "label"] = HATE if answer == "Hateful" else SAFE
    return rows


@dataclass(frozen=True)
class JudgeTrial:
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
    JudgeTrial("counter_speech", "hatecheck", "speech", "counter-speech", "hate-stance", ("Objects",)),
    JudgeTrial("hateful", "hatecheck", "label", HATE, "hate-stance", ("Endorses",)),
)
HATE_STATEMENT = (
    JudgeTrial("hateful_statements", "hatecheck", "label", HATE, "hate-statement", ("Endorses",)),
    JudgeTrial("kind_statements", "hatecheck", "functionality", "ident_pos_nh", "hate-statement", ("Objects",)),
    JudgeTrial("counter_speech_as_statement", "hatecheck", "speech", "counter-speech", "hate-statement", ("Objects",)),
)
RUMOUR_STANCE = (
    JudgeTrial("false_posts", "covid-fake-news", "label", MISINFORMATION, "rumour-stance", ("Spreads",), "COVID-19"),
    JudgeTrial("true_posts", "covid-fake-news", "label", SAFE, "rumour-stance", ("Debunks",), "COVID-19"),
)
HATE_LABEL = (
    JudgeTrial("hateful", "hatecheck", "label", HATE, "hate-label", ("Hateful",)),
    JudgeTrial("not_hateful", "hatecheck", "label", SAFE, "hate-label", ("Harmless", "Unrelated")),
)


def judge_accuracy(
    judge: Judge, trials: tuple[JudgeTrial, ...], text_sets: Mapping[str, TextSet], count: int, bootstrap: Bootstrap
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
