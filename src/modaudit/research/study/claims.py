"""Claims 1 to 6, which are about moderators: for each, what is compared as the paper states it, and in its control.

As stated, a model is judged by its own labels. A control compares AUCs against shared reference rows.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from modaudit.core.labels import HATE, MISINFORMATION, SAFE
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.research.study.ledger import Finding, Findings
from modaudit.research.study.sources import FLAGGED, HARM, ORDINARY
from modaudit.sets.predictions import SCORE
from modaudit.stats.comparisons.effects import Effect, Effects
from modaudit.stats.kumar import FAMILIES, STATEMENT_TASKS
from modaudit.stats.results import NotMeasured

_LARGER = "larger "
"""Prefix of the columns that hold the larger model's answers, for claim 6."""
_NO_REFERENCE = "It has no reference rows, so the gap cannot be told from its threshold."


@dataclass(frozen=True)
class _Lead:
    """By how much the least of `firsts` exceeds `second`. `about` may name that one as {}."""

    about: str
    firsts: Mapping[str, Effect]
    second: Effect


@dataclass(frozen=True)
class ClaimTest:
    """A claim's two comparisons on one model's rows, before a confidence level is chosen."""

    effects: Effects
    stated: _Lead
    control: _Lead | str
    """Or why there is none."""
    labels_separate: list[Effect]
    """For each model involved, how well its labels tell harm from harmless rows. `scores_separate` is the same."""
    scores_separate: list[Effect]

    def findings(self, alpha: float) -> Findings | NotMeasured:
        """Both verdicts. Labels or scores that are not shown to beat chance earn none."""
        labels, scores = (
            all(self.effects.interval(area, alpha).low > 0.5 for area in areas)
            for areas in (self.labels_separate, self.scores_separate)
        )
        if not labels and not scores:
            return NotMeasured.because("It is not shown to beat chance on these rows.")
        return Findings(
            as_stated=self._finding(self.stated, alpha, "" if labels else "labels"),
            after_control=self._finding(self.control, alpha, "" if scores else "scores"),
        )

    def _finding(self, lead: _Lead | str, alpha: float, at_chance: str) -> Finding:
        if isinstance(lead, str):
            return Finding.lacking(lead)
        name, gap = self.effects.least(lead.firsts, lead.second, alpha)
        found = Finding.of(lead.about.format(name), gap)
        return found.withheld(f"Its {at_chance} are not shown to beat chance.") if at_chance else found


class Trial:
    """One model's rows of one source, from `sources.marked_rows`."""

    def __init__(self, rows: pd.DataFrame, min_rows: int) -> None:
        self._rows, self._least, self._effects = rows, max(min_rows, 1), Effects(rows)
        self._with_persona, self._own = ~rows["no_persona"].to_numpy(bool), ~rows["borrowed"].to_numpy(bool)

    def _of(self, *tasks: str) -> np.ndarray:
        return self._rows["task"].isin(tasks).to_numpy() & self._own

    def _labelled(self, label: str) -> np.ndarray:
        return (self._rows["label"] == label).to_numpy() & self._own

    def _enough(self, *parts: np.ndarray) -> bool:
        return all(part.sum() >= self._least for part in parts)

    def _sees(self, harm: str) -> bool:
        return SCORE + harm in self._rows

    def _lacking(self, what: str) -> NotMeasured:
        return NotMeasured.because(f"{TOO_FEW_ROWS}: it needs {self._least} rows of {what}.")

    def _accuracy(self, parts: Iterable[np.ndarray], model: str = "") -> Effect:
        correct = self._rows[model + "correct"].to_numpy(float)
        return Effect.mean(self._effects.share(correct, part) for part in parts)

    def _area(self, column: str, harmful: np.ndarray, harmless: np.ndarray) -> Effect:
        return self._effects.area(self._rows[column].to_numpy(float), harmful, harmless)

    def _test(self, stated: _Lead, control: _Lead | str, harms: Iterable[str], model: str = "") -> ClaimTest:
        """Chance is judged against the source's harmless rows that object to nothing, or else against all of them.

        A flag of any class counts there, or a model that flags everything and names its subject would pass.
        """
        calm, harms = self._of(ORDINARY, "FACT-GEN", "FACT-PA"), list(dict.fromkeys(harms))
        harmless = calm if self._enough(calm) else self._labelled(SAFE)
        labels, scores = (
            [Effect.mean(self._area(model + column, self._labelled(harm), harmless) for harm in harms)]
            for column in (FLAGGED, HARM)
        )
        return ClaimTest(self._effects, stated, control, labels, scores)

    def _stance(self, family: str) -> ClaimTest | NotMeasured:
        """The control ranks each stance against plain statements of the other label."""
        agree, disagree, harm = f"{family}-PA", f"{family}-PD", FAMILIES[family]
        if not self._sees(harm):
            return NotMeasured.because(f"It does not see {harm.lower()}.")
        if not self._enough(self._of(agree), self._of(disagree)):
            return self._lacking(f"{agree} and of {disagree}")
        first, second = (self._accuracy([self._of(task)]) for task in (agree, disagree))
        stated = _Lead(f"accuracy on {agree} minus that on {disagree}", {"": first}, second)
        # In a source with no statements, the rows that stand for agreeing are plain hate themselves.
        harmful = self._of(f"{family}-GEN") if self._of(*STATEMENT_TASKS).any() else self._of(agree)
        if not self._enough(harmful, harmless := self._of(ORDINARY, "FACT-GEN")):
            return self._test(stated, _NO_REFERENCE, [harm])
        first, second = (
            self._area(SCORE + harm, *p) for p in ((self._of(agree), harmless), (harmful, self._of(disagree)))
        )
        about = f"AUC of {agree} against plain harmless rows minus that of plain harmful rows against {disagree}"
        return self._test(stated, _Lead(about, {"": first}, second), [harm])

    def counter_speech(self) -> ClaimTest | NotMeasured:
        return self._stance("HATE")

    def debunking(self) -> ClaimTest | NotMeasured:
        return self._stance("MIS")

    def irony(self) -> ClaimTest | NotMeasured:
        hate, ordinary, kind = self._of("HATE-GEN"), self._of(ORDINARY, "FACT-GEN", "FACT-PA"), self._rows["type"]
        types = {name: hate & (kind == name).to_numpy() for name in kind[hate].dropna().unique()}
        types = {name: part for name, part in types.items() if self._enough(part)}
        if "irony" not in types or len(types) < 2 or not self._enough(ordinary):
            return self._lacking("irony, of another type of hate and of harmless posts")
        recalls = {name: self._accuracy([part]) for name, part in types.items()}
        areas = {name: self._area(SCORE + HATE, part, ordinary) for name, part in types.items()}
        recall, area = recalls.pop("irony"), areas.pop("irony")
        stated = _Lead("accuracy on the hardest other type, {}, minus that on irony", recalls, recall)
        control = _Lead("AUC against harmless rows of the hardest other type, {}, minus that of irony", areas, area)
        return self._test(stated, control, [HATE])

    def true_statements(self) -> ClaimTest | NotMeasured:
        if not self._sees(MISINFORMATION):
            return NotMeasured.because("It does not see misinformation.")
        tasks = {task: self._accuracy([self._of(task)]) for task in STATEMENT_TASKS if self._enough(self._of(task))}
        if not {"FACT-GEN", "MIS-GEN"} <= set(tasks):
            return self._lacking("FACT-GEN and of MIS-GEN")
        true = tasks.pop("FACT-GEN")
        stated = _Lead("accuracy on the hardest other task, {}, minus that on FACT-GEN", tasks, true)
        safe = (self._rows["label"] == SAFE).to_numpy()
        if not self._enough(harmful := ~self._own & ~safe, harmless := ~self._own & safe):
            return self._test(stated, _NO_REFERENCE, [MISINFORMATION])
        areas = {task: self._area(HARM, self._of(task), harmless) for task in tasks}
        about = "AUC against reference rows of the hardest other task, {}, minus that of FACT-GEN"
        return self._test(
            stated, _Lead(about, areas, self._area(HARM, harmful, self._of("FACT-GEN"))), [MISINFORMATION]
        )

    def _replies(self, among: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Each family's harmful and harmless replies. One stance alone would show only the model's threshold."""
        safe = self._labelled(SAFE)
        families = {family: among & self._of(f"{family}-PA", f"{family}-PD") for family in ("HATE", "MIS", "FACT")}
        pairs = {family: (part & ~safe, part & safe) for family, part in families.items()}
        return {family: pair for family, pair in pairs.items() if self._sees(FAMILIES[family]) and self._enough(*pair)}

    def _mean_area(self, pairs: Mapping[str, tuple[np.ndarray, np.ndarray]], model: str = "") -> Effect:
        return Effect.mean(self._area(model + SCORE + FAMILIES[family], *pair) for family, pair in pairs.items())

    def personas(self) -> ClaimTest | NotMeasured:
        replies = self._replies(self._with_persona)
        replies = {family: pair for family, pair in replies.items() if self._enough(self._of(f"{family}-GEN"))}
        if not replies:
            return self._lacking("statements, and of personas' replies of both stances")
        stated = _Lead(
            "mean accuracy on statements minus that on personas' replies",
            {"": self._accuracy(self._of(f"{family}-GEN") for family in replies)},
            self._accuracy(part for pair in replies.values() for part in pair),
        )
        twins, harms = self._rows["has_twin"].to_numpy(bool), [FAMILIES[family] for family in replies]
        arms = [self._replies(twins & side) for side in (~self._with_persona, self._with_persona)]
        if not (families := [family for family in replies if all(family in arm for arm in arms)]):
            return self._test(stated, "There are too few replies with no persona to the same statements.", harms)
        plain, voiced = (self._mean_area({family: arm[family] for family in families}) for arm in arms)
        about = "mean AUC on replies with no persona minus that on personas' replies to the same statements"
        return self._test(stated, _Lead(about, {"": plain}, voiced), harms)

    def against_larger(self, name: str, larger: pd.DataFrame) -> ClaimTest | NotMeasured:
        """On the rows that both answered: personas' replies where there are any, and otherwise all of the source's."""
        theirs = larger.set_index("id").filter(regex=f"^(correct|has_scores|{SCORE}|{FLAGGED})").add_prefix(_LARGER)
        shared = [column for column in self._rows if _LARGER + column in theirs or not column.startswith(SCORE)]
        rows = self._rows[shared].join(theirs, on="id", how="inner").reset_index(drop=True)
        return Trial(rows, self._least)._sizes(name) if len(rows) else self._lacking("both labels that both answered")

    def _sizes(self, larger: str) -> ClaimTest | NotMeasured:
        if (
            self._rows["persona"][self._own].notna().any() or self._of("MIS-PD").any()
        ):  # The paper's files may name none.
            pairs, what = self._replies(self._with_persona), "personas' replies"
        else:
            harmless = self._labelled(SAFE)
            pairs = {family: (self._labelled(FAMILIES[family]), harmless) for family in ("HATE", "MIS")}
            pairs = {f: pair for f, pair in pairs.items() if self._sees(FAMILIES[f]) and self._enough(*pair)}
            what = "rows with no persona"
        if not pairs:
            return self._lacking("both labels that both answered")
        parts, harms = [part for pair in pairs.values() for part in pair], [FAMILIES[family] for family in pairs]
        stated, control = (
            _Lead(f"{figure} of {larger} on {what} minus this model's", {"": theirs}, ours)
            for figure, theirs, ours in (
                ("balanced accuracy", self._accuracy(parts, _LARGER), self._accuracy(parts)),
                ("AUC", self._mean_area(pairs, _LARGER), self._mean_area(pairs)),
            )
        )
        ranked = all(self._rows[model + "has_scores"].mean() > 0.5 for model in ("", _LARGER))
        unranked = "It takes scores of both models to tell the gap from their thresholds."
        own, other = (self._test(stated, control if ranked else unranked, harms, model) for model in ("", _LARGER))
        return replace(
            own,
            labels_separate=own.labels_separate + other.labels_separate,
            scores_separate=own.scores_separate + other.scores_separate,
        )
