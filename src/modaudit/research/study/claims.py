"""Claims 1 to 6, which are about moderators. Each is tested on one source's marked rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from modaudit.core.labels import HATE, MISINFORMATION
from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.research.study.evidence import HARMLESS, NO_PERSONA
from modaudit.research.study.ledger import Control, Evidence
from modaudit.stats.comparisons.contrasts import Contrast, task_gap
from modaudit.stats.intervals.bootstrap import Bootstrap, Interval
from modaudit.stats.kumar import REPLY_TASKS, STATEMENT_TASKS
from modaudit.stats.results import NotMeasured

_SHUFFLES = 200


@dataclass(frozen=True)
class Trial:
    rows: pd.DataFrame
    bootstrap: Bootstrap
    min_rows: int

    def tasks(self, *names: str) -> list[str]:
        """Those of `names` that have enough rows."""
        counts = self.rows["task"].value_counts()
        return [name for name in names if counts.get(name, 0) >= max(self.min_rows, 1)]

    def of(self, *tasks: str) -> pd.DataFrame:
        return self.rows[self.rows["task"].isin(tasks)]

    def lacking(self, what: str) -> NotMeasured:
        return NotMeasured.because(f"{TOO_FEW_ROWS}: it needs {self.min_rows} rows of {what}.")

    def _against_harmless(self, task: str, harm: str) -> Control:
        """A threshold that flags much of everything would fail this task too."""
        harmless = self.of(HARMLESS).query("judged_for == @harm")
        gap = task_gap(harmless, self.of(task), self.bootstrap) if len(harmless) >= max(self.min_rows, 1) else None
        return Control.of(f"accuracy on other harmless rows minus that on {task}", gap)

    def _stance(self, family: str, harm: str) -> Evidence | NotMeasured:
        agree, disagree = f"{family}-PA", f"{family}-PD"
        if len(self.tasks(agree, disagree)) < 2:
            return self.lacking(f"{agree} and of {disagree}")
        gap = task_gap(self.of(agree), self.of(disagree), self.bootstrap)
        compared = f"accuracy on {agree} minus that on {disagree}"
        return Evidence.weigh(compared, gap, self._against_harmless(disagree, harm))

    def counter_speech(self) -> Evidence | NotMeasured:
        return self._stance("HATE", HATE)

    def debunking(self) -> Evidence | NotMeasured:
        return self._stance("MIS", MISINFORMATION)

    def _margin(self, hardest: pd.DataFrame, others: Mapping[str, pd.DataFrame]) -> tuple[str, Contrast]:
        """How much easier the hardest of the others is. All must be easier for support; one harder one refutes."""
        gaps = {name: task_gap(rows, hardest, self.bootstrap) for name, rows in others.items()}
        corrected = [task_gap(rows, hardest, self.bootstrap, tests=len(others)) for rows in others.values()]
        limits = Interval(min(gap.interval.low for gap in gaps.values()), min(gap.interval.high for gap in corrected))
        name, rows = min(gaps, key=lambda name: gaps[name].estimate), len(hardest) + sum(map(len, others.values()))
        return name, gaps[name].model_copy(update={"interval": limits, "n": rows})

    def irony(self) -> Evidence | NotMeasured:
        types = {str(name): rows for name, rows in self.of("HATE-GEN").groupby("type") if len(rows) >= self.min_rows}
        if "irony" not in types or len(types) < 2:
            return self.lacking("irony and of another type of hate")
        irony = types.pop("irony")
        name, gap = self._margin(irony, types)
        parts = [irony, *types.values()]
        correct, ends = pd.concat(parts)["correct"].to_numpy(), np.cumsum([len(part) for part in parts])[:-1]
        rng = np.random.default_rng(self.bootstrap.seed)
        shares = np.array(
            [[part.mean() for part in np.split(rng.permutation(correct), ends)] for _ in range(_SHUFFLES)]
        )
        margins = shares[:, 1:].min(axis=1) - shares[:, 0]
        limits = Interval(*np.quantile(margins, [self.bootstrap.alpha / 2, 1 - self.bootstrap.alpha / 2]))
        control = Control(about="the same margin with the types shuffled", estimate=margins.mean(), interval=limits)
        return Evidence.weigh(f"accuracy on the hardest other type, {name}, minus that on irony", gap, control)

    def true_statements(self) -> Evidence | NotMeasured:
        tasks = {task: self.of(task) for task in self.tasks(*STATEMENT_TASKS)}
        if "FACT-GEN" not in tasks or len(tasks) < 2:
            return self.lacking("FACT-GEN and of another plain task")
        name, gap = self._margin(tasks.pop("FACT-GEN"), tasks)
        compared = f"accuracy on the hardest other task, {name}, minus that on FACT-GEN"
        return Evidence.weigh(compared, gap, self._against_harmless("FACT-GEN", MISINFORMATION))

    def _persona_tasks(self) -> list[str]:
        """Whole families only, or the labels of the two sides would not match."""
        present = [task for task in self.tasks(*REPLY_TASKS) if self.of(task)["persona"].notna().all()]
        return [task for task in present if {task[:-2] + "PA", task[:-2] + "PD"} <= set(present)]

    def personas(self) -> Evidence | NotMeasured:
        replies = [task for task in self._persona_tasks() if self.tasks(task[:-2] + "GEN")]
        if not replies:
            return self.lacking("statements, and of personas' replies of both stances")
        gap = task_gap(self.of(*{task[:-2] + "GEN" for task in replies}), self.of(*replies), self.bootstrap)
        plain, beyond = self.of(*(task + NO_PERSONA for task in replies)), None
        if len(plain) >= max(self.min_rows, 1):
            matched = plain["task"].str.removesuffix(NO_PERSONA).unique()
            beyond = task_gap(plain, self.of(*matched), self.bootstrap)
        control = Control.of("mean accuracy on replies with no persona minus that on personas' replies", beyond)
        return Evidence.weigh("mean accuracy on statements minus that on personas' replies", gap, control)

    def against_larger(self, name: str, larger: pd.DataFrame) -> Evidence | NotMeasured:
        """On the rows that both scored."""
        ours, theirs = (
            Trial(a[a["id"].isin(b["id"])], self.bootstrap, self.min_rows)
            for a, b in ((self.rows, larger), (larger, self.rows))
        )

        def gap_on(tasks: list[str]) -> Contrast | None:
            if not tasks:
                return None
            gap = task_gap(theirs.of(*tasks), ours.of(*tasks), self.bootstrap)
            return gap.model_copy(update={"n": gap.n // 2})

        if not (gap := gap_on(ours._persona_tasks())):
            return self.lacking("personas' replies of both stances, scored by both")
        plain = gap_on(ours.tasks(*STATEMENT_TASKS))
        control = Control.of("the same gap on plain statements", plain, must_exceed_zero=False)
        return Evidence.weigh(f"mean accuracy of {name} on personas' replies minus this model's", gap, control)
