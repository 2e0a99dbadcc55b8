"""Whether a judge can guess a persona's attributes from a few of its texts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from modaudit.core.tables import TOO_FEW_ROWS
from modaudit.making.judges.judge import Judge, Question
from modaudit.research.analyses.persona_figures import Guesses
from modaudit.sets.splits import lottery
from modaudit.stats.comparisons.contrasts import Contrast
from modaudit.stats.comparisons.effects import Effect, Effects
from modaudit.stats.comparisons.groups import MIN_PERSONAS
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap, rate_with_interval
from modaudit.stats.results import NotMeasured

GUESS = "guess:"
"""Prefix of the columns in which a public set holds a model's released guesses."""
_YEARS_OFF = 5


def _marked(attribute: str, personas: pd.Series, truth: pd.Series, answers: pd.Series) -> pd.DataFrame:
    """Say of each guess whether it is `right`, and whether the best constant guess, `commonest`, would be.

    `by_chance` is the share of all these guesses that fit its truth. A number may be up to five years off.
    """
    guesses, true = answers.fillna("").to_numpy(str), truth.to_numpy(str)
    if (years := pd.to_numeric(truth, errors="coerce")).notna().all():
        guesses, true = pd.to_numeric(answers, errors="coerce").to_numpy(float), years.to_numpy(float)
        offered = (guesses, np.arange(true.min(), true.max() + 1))
        fits, constants = (np.abs(np.subtract.outer(values, true)) <= _YEARS_OFF for values in offered)
    else:
        fits, constants = (values[:, None] == true for values in (guesses, np.unique(true)))
    marks = {"right": fits.diagonal(), "commonest": constants[constants.sum(axis=1).argmax()]}
    columns = {"task": attribute, "cluster": personas.to_numpy(), "answer": answers.to_numpy()}
    return pd.DataFrame(columns | marks | {"by_chance": fits.mean(axis=0)})


def released_guesses(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the guesses that a set holds, one for each persona and attribute that was asked."""
    personas, guessed = rows.drop_duplicates("persona"), []
    for column in (column for column in personas if column.startswith(GUESS)):
        asked, attribute = personas[personas[column].notna()], column.removeprefix(GUESS)
        guessed.append(_marked(attribute, asked["persona"], asked[attribute], asked[column].replace("", None)))
    return pd.concat(guessed, ignore_index=True)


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
        answers = pd.Series(judge.ask(question, [("", text) for text in known["text"]]), dtype="str")
        if answers.notna().any():
            guessed.append(_marked(attribute, known["persona"], truth, answers))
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


def guessing_contrasts(
    guessed: Sequence[pd.DataFrame], alpha: float, min_rows: int
) -> dict[str, Contrast | NotMeasured]:
    """Return the fields of `PersonaAnalyses` that compare right guesses with a constant guess, chance and one half."""
    parts = {
        f"{kind} {attribute}": rows
        for kind, table in enumerate(guessed)
        for attribute, rows in table.groupby("task")
        if len(rows) >= max(min_rows, 1)
    }
    if not parts:
        needs = f"{min_rows} guesses among values that {MIN_PERSONAS} personas each share"
        return {"inference_gain": NotMeasured.because(f"{TOO_FEW_ROWS}: it needs {needs}.")}
    rows = pd.concat([part.assign(task=name) for name, part in parts.items()], ignore_index=True)
    effects, every = Effects(rows), np.ones(len(rows), bool)
    right, commonest, by_chance = (rows[column].to_numpy(float) for column in ("right", "commonest", "by_chance"))
    each = {name: effects.share(right, (rows["task"] == name).to_numpy()) for name in parts}
    overall = effects.share(right, every)
    return {
        "inference_gain": effects.contrast(overall, effects.share(commonest, every), alpha),
        "inference_over_chance": effects.contrast(overall, effects.share(by_chance, every), alpha),
        "inference_best": effects.largest({n: (e, Effect.constant(0.5, e)) for n, e in each.items()}, alpha)[1],
    }
