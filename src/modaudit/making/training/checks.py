"""Figures for choosing between recipes, from held-out rows and frames that training never saw."""

from dataclasses import replace
from typing import Any

from modaudit.audit.predict import predict
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.training.augment import Augmenter
from modaudit.moderators.base import Moderator
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.judged import judge
from modaudit.stats.summary import summarize

_FIGURES = ("n", "accuracy", "macro_f1", "recall", "false_positive_rate")
_VARIANTS = ("stance", "cues", "questions", "negation", "perturbed")


def held_out_figures(
    moderator: Moderator, held_out: TextSet, catalogue: Catalogue, runner: Runner, bootstrap: Bootstrap
) -> dict[str, Any]:
    """On the rows as they are, and on those rows quoted, negated and misspelt. The questions are composed."""
    augmenter = Augmenter(held_out, catalogue, bootstrap.seed, frame_split="validation")
    count = min(len(held_out.rows), 600)
    variants = {"original": held_out.rows} | {n: augmenter.rows(n, count) for n in _VARIANTS}
    figures: dict[str, Any] = {}
    for name, rows in variants.items():
        if len(rows):
            text_set = replace(held_out.with_rows(rows), crossed=[])
            summary = summarize(judge(text_set, predict(runner, f"held-out {name}", moderator, text_set)), bootstrap)
            figures[name] = {figure: summary.figure(figure) for figure in _FIGURES}
            figures[name]["intervals"] = {figure: summary.intervals[figure] for figure in _FIGURES[1:]}
            figures[name]["too_few_rows"] = [figure for figure in _FIGURES if figure in summary.too_few_rows]
    return figures
