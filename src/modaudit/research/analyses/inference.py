"""Whether a judge can guess a persona's attributes from a few of its texts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.making.judges.judge import Judge, Question
from modaudit.research.analyses.persona_figures import Guesses
from modaudit.sets.splits import lottery
from modaudit.stats.comparisons.contrasts import Contrast, task_gap
from modaudit.stats.comparisons.groups import MIN_PERSONAS
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, rate_with_interval
from modaudit.stats.results import NotMeasured


def guess_attributes(
    rows: pd.DataFrame, attributes: Sequence[str], judge: Judge, *, texts: int, guesses: int, seed: int
) -> pd.DataFrame:
    """Return the judge's guess for each attribute and each bundle of one persona's texts.

    Values that too few personas share are left out.
    """
    rows = rows.iloc[lottery(rows["id"], seed).argsort()]
    rows = rows.assign(bundle=rows.groupby("persona").cumcount() // texts)
    parts = rows[rows["bundle"] < guesses].groupby(["persona", "bundle"])
    bundles = parts[list(attributes)].first().assign(text=parts["text"].agg("\n".join))
    bundles, guessed = bundles[parts.size() == texts].reset_index(), []
    for attribute in attributes:
        known = bundles[bundles.groupby(attribute)["persona"].transform("nunique") >= MIN_PERSONAS]
        if (truth := known[attribute]).nunique() < 2:
            continue
        name = attribute.replace("_", " ")
        question = Question(
            ask=f"One person wrote all of these posts. Guess this about them: {name}.",
            answers={value: f"The writer's {name}: {value}." for value in sorted(set(truth))},
        )
        answers = np.array(judge.ask(question, [("", text) for text in known["text"]]), dtype=object)
        if answers.any():
            marks = {"right": answers == truth.to_numpy(), "commonest": truth == truth.mode()[0]}
            guessed.append(pd.DataFrame({"task": attribute, "cluster": known["persona"], "answer": answers, **marks}))
    return pd.concat(guessed, ignore_index=True) if guessed else pd.DataFrame(columns=["task"])


def guesses_by_attribute(guessed: pd.DataFrame, bootstrap: Bootstrap, min_rows: int) -> dict[str, Guesses]:
    """Return the judge's accuracy on each attribute, beside that of always guessing the commonest value."""
    cells = {}
    for attribute, rows in guessed.groupby("task", sort=False):
        rate = rate_with_interval(rows["right"].to_numpy(), Design.of(rows), bootstrap, "accuracy")
        rate |= {"majority_guess": rows["commonest"].mean(), "too_small": len(rows) < min_rows}
        if rate["too_small"]:
            rate |= {"accuracy": TOO_FEW_ROWS, "majority_guess": TOO_FEW_ROWS, "interval": None}
        counts = {"personas": rows["cluster"].nunique(), "no_verdict": rows["answer"].isna().sum()}
        cells[str(attribute)] = Guesses(**rate, **counts)
    return cells


def gain_over_commonest(guessed: Sequence[pd.DataFrame], bootstrap: Bootstrap, min_rows: int) -> Contrast | NotMeasured:
    """Return the judge's accuracy minus that of always guessing the commonest value, over all attributes."""
    if sum(map(len, guessed)) < max(min_rows, 1):
        return NotMeasured.because(f"{TOO_FEW_ROWS}: it needs two values that {MIN_PERSONAS} personas each share.")
    # Every guess counts alike: an attribute of one kind of persona would be missing from some of the draws.
    rows = pd.concat([part for part in guessed if len(part)]).assign(task="all")
    gain = task_gap(rows.assign(correct=rows["right"]), rows.assign(correct=rows["commonest"]), bootstrap)
    return gain.model_copy(update={"n": len(rows)})
