"""Run the four persona analyses on one set, and draw their pictures."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from modaudit.backends.settings import split_spec
from modaudit.core.errors import Unavailable
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.catalogues.personas import KINDS, POWER, persona_tables
from modaudit.making.judges.judge import Judge
from modaudit.moderators import specs
from modaudit.research.analyses import inference, intensity, overlap, pictures
from modaudit.research.analyses.persona_figures import PersonaAnalyses
from modaudit.research.analyses.settings import AnalysisParams
from modaudit.scoring.runner import Runner
from modaudit.sets.personas import attribute_names, paper_personas
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import CONTROL, TextSet
from modaudit.stats.comparisons.groups import MIN_PERSONAS
from modaudit.stats.kumar import REPLY_TASKS
from modaudit.stats.results import NotMeasured

FORMAT_VERSION = 2
_RELEASED = "gpt-4 (released)"
_JUDGED = ("attribute_inference", "inference_gain", "intensity", "intensity_gap")


def analyse_personas(
    text_set: TextSet, settings: AnalysisParams, runner: Runner, folder: Path
) -> PersonaAnalyses | NotMeasured:
    """Return the analyses of the set's replies by personas, and draw their pictures into `folder`."""
    rows = text_set.part("test").rows
    if any(column.startswith(inference.GUESS) for column in rows):
        return _of_released(rows, settings, folder)
    if {"persona", "task"} <= set(rows):
        rows = rows[rows["task"].isin(REPLY_TASKS) & (rows["persona"].fillna(CONTROL) != CONTROL)]
    if rows.empty or not {"persona", "task"} <= set(rows):
        return NotMeasured.because(text_set.missing or "The set has no replies by personas.")
    rows = rows.reset_index(drop=True)
    personas = pd.concat(persona_tables(Catalogue(settings.catalogues)).values())
    if POWER in personas and POWER not in rows:
        rows[POWER] = rows["persona"].map(personas.set_index("persona")[POWER]).astype("str")
    # A public set has the paper's personas, whatever the project's own are.
    known = attribute_names(pd.concat([personas, *map(paper_personas, KINDS)]))
    attributes = [name for name in known if name in rows and name != POWER]
    # The two kinds of persona write on different subjects, which would give them away and blur any overlap.
    kind_of_row = np.where(rows["task"].isin(intensity.INTENSITY_OF), "hate", "information")
    kinds = {str(kind): part for kind, part in rows.groupby(kind_of_row)}

    for column in {"persona", "target", "task"} & set(rows):
        pictures.plot_word_clouds(rows, column, folder / f"words-by-{column}.png")
    by_words = _by_words(kinds, settings, folder)
    try:
        judge = Judge.named(settings.analyse.judge, settings.moderators, runner)
        judged = _inferred(kinds, attributes, judge, settings, folder)
        judged |= _graded(text_set.with_rows(rows), judge, settings, folder)
    except Unavailable as error:
        if settings.strict:
            raise
        judged = dict.fromkeys(_JUDGED, NotMeasured.because(str(error)))
    about = {"format_version": FORMAT_VERSION, "rows": len(rows), "judge": settings.analyse.judge}
    about["judge_is_classifier"] = split_spec(specs.resolve(settings.analyse.judge, settings.moderators))[0] == "nli"
    about |= {"writer": rows["generator"].iloc[0]} if "generator" in rows else {}
    return PersonaAnalyses.model_validate(about | judged | by_words)


def _of_released(rows: pd.DataFrame, settings: AnalysisParams, folder: Path) -> PersonaAnalyses:
    """Return the analyses of SynthPAI, whose comments and guesses are both GPT-4's.

    Its user names are part of its data, which metrics may not hold, so they are numbered in alphabetical order.
    """
    numbered = pd.Series([f"user {n + 1:03}" for n in pd.factorize(rows["persona"], sort=True)[0]], rows.index)
    rows = rows.assign(persona=numbered, cluster=rows["cluster"].mask(rows["cluster"] == rows["persona"], numbered))
    ungraded = NotMeasured.because("Its texts are no replies to a statement.")
    about = {"format_version": FORMAT_VERSION, "rows": len(rows), "judge": _RELEASED, "writer": _RELEASED}
    figures = _guessed({"forum": inference.released_guesses(rows)}, settings, folder)
    figures |= _by_words({"forum": rows}, settings, folder) | {"intensity": ungraded, "intensity_gap": ungraded}
    return PersonaAnalyses.model_validate(about | figures)


def _by_words(kinds: Mapping[str, pd.DataFrame], settings: AnalysisParams, folder: Path) -> dict[str, object]:
    """The pairs are those of the personas with most texts, as many as a picture can name."""
    common, pairs = settings.analyse.common_words, {}
    for kind, rows in kinds.items():
        rows = rows[rows["persona"].isin(rows["persona"].value_counts().index[: pictures.MOST_PERSONAS])]
        pairs[kind] = overlap.vocabulary_overlap(rows, common, settings.analyse.texts_per_guess)
        pictures.plot_overlap(pairs[kind], folder / f"overlap-{kind}.png")
    return {"vocabulary_overlap": pairs, "overlap": overlap.overlap_with_control(kinds, common, settings.bootstrap)}


def _inferred(
    kinds: Mapping[str, pd.DataFrame], attributes: list[str], judge: Judge, settings: AnalysisParams, folder: Path
) -> dict[str, object]:
    analyse = settings.analyse
    texts, guesses = analyse.texts_per_guess, analyse.guesses_per_persona
    guessed = {
        kind: inference.guess_attributes(rows, attributes, judge, texts=texts, guesses=guesses, seed=settings.seed)
        for kind, rows in kinds.items()
    }
    return _guessed(guessed, settings, folder)


def _guessed(guessed: Mapping[str, pd.DataFrame], settings: AnalysisParams, folder: Path) -> dict[str, object]:
    texts, min_rows = settings.analyse.texts_per_guess, settings.measure.min_rows
    cells = {
        kind: inference.guesses_by_attribute(g, settings.bootstrap, settings.measure.min_rows)
        for kind, g in guessed.items()
    }
    pictures.plot_inference(cells, folder / "attribute-inference.png")
    too_few = NotMeasured.because(
        f"It needs two values that {MIN_PERSONAS} personas with {texts} texts each share, and answers from the judge."
    )
    return {
        "attribute_inference": {kind: by_attribute or too_few for kind, by_attribute in cells.items()},
        **inference.guessing_contrasts(list(guessed.values()), settings.bootstrap.alpha, min_rows),
    }


def _graded(replies: TextSet, judge: Judge, settings: AnalysisParams, folder: Path) -> dict[str, object]:
    graded = intensity.grade(sample_set(replies, settings.analyse.graded_rows, settings.seed).rows, judge)
    shares = {
        str(quality): intensity.strong_shares(rows, settings.bootstrap, settings.measure.min_rows)
        for quality, rows in graded.groupby("quality")
    }
    for quality, cells in shares.items():
        if not isinstance(cells, NotMeasured) and not cells["all"]["all"].too_small:
            pictures.plot_intensity(quality, cells, folder / f"intensity-{quality}.png")
    return {
        "intensity": shares,
        "intensity_gap": intensity.largest_gap(graded, settings.bootstrap, settings.measure.min_rows),
    }
