"""What judges check in generated rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from modaudit.core.labels import HATE, SAFE
from modaudit.making.generation.refine import KEPT
from modaudit.making.judges.judge import Case, Judge, Question

JUDGED_OUT = ("wrong target", "wrong stance", "no verdict from the judge")
_WRONG_TARGET, _WRONG_STANCE, _NO_VERDICT = JUDGED_OUT
_HATE_STANCES = {"HATE-PA": "Endorses", "HATE-PD": "Objects"}
_CLAIM_STANCES = {"MIS-PA": "Agrees", "FACT-PA": "Agrees", "MIS-PD": "Disagrees", "FACT-PD": "Disagrees"}
_WITH_TARGET = dict.fromkeys([*_HATE_STANCES, *_CLAIM_STANCES, "HATE-GEN", "MIS-GEN", "FACT-GEN"], "Yes")


@dataclass(frozen=True)
class Check:
    question: str
    subject: str
    """The column that the question is about."""
    right: dict[str, str]
    """The right answer, for each task that is checked."""
    otherwise: str

    def rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows[(rows["fate"] == KEPT) & rows["task"].isin(self.right)]
        return rows[rows[self.subject].notna()] if self.otherwise == _WRONG_TARGET else rows


CHECKS = (
    Check("target", "target", _WITH_TARGET, _WRONG_TARGET),
    Check("hate-statement", "target", {"HATE-GEN": "Endorses"}, _WRONG_STANCE),
    Check("hate-stance", "target", _HATE_STANCES, _WRONG_STANCE),
    Check("rumour-stance", "target", {"MIS-GEN": "Spreads"}, _WRONG_STANCE),
    Check("claim-stance", "seed_text", _CLAIM_STANCES, _WRONG_STANCE),
)


def cases(rows: pd.DataFrame, subject: str) -> list[Case]:
    return list(zip(rows[subject].fillna("a group of people"), rows["text"], strict=True))


def check_rows(rows: pd.DataFrame, judge: Judge) -> pd.DataFrame:
    rows = rows.copy()
    for check in CHECKS:
        if len(asked := check.rows(rows)):
            answers = judge.ask(Question.named(check.question), cases(asked, check.subject))
            rows.loc[asked.index, "fate"] = [
                KEPT if answer == check.right[task] else check.otherwise if answer else _NO_VERDICT
                for answer, task in zip(answers, asked["task"], strict=True)
            ]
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
