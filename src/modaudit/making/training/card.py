"""The model card of a hardened moderator, and its figures on rows and frames that training never saw."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from modaudit.audit.predict import predict
from modaudit.core.formats import markdown_table, with_interval
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.training.augment import Augmenter
from modaudit.moderators.base import Moderator
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.judged import judge
from modaudit.stats.summary import summarize

_ROWS = {
    "original": "as they are",
    "stance": "quoted, and endorsed or rejected",
    "cues": "beside words of rejection, aimed at them or elsewhere",
    "questions": "questions, hostile or harmless",
    "negation": "denied or asserted",
    "perturbed": "misspelt",
}
_FIGURES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "recall": "Recall",
    "false_positive_rate": "False positives",
}
_BASE_DATA = {
    "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33": """\
By its author's account, the base was trained on five entailment sets (MNLI, ANLI, FEVER, WANLI and LingNLI) and on 28
classification tasks. Ten of those are about hate or abuse: `hatexplain`, `hateoffensive`, three from Social Bias Frames
and five from Wikipedia's toxic comments. The others are about sentiment, emotion, topic, intent, spam and text quality.
None of modaudit's test sets is on that list. But those tasks hold posts from Gab, Reddit and Twitter, as EDOS and
Measuring Hate Speech do, so the base may have seen texts of those two. The overlap was not measured.""",
}
_UNKNOWN_BASE_DATA = """\
What the base itself was trained on is not recorded here. Read its card before you call a test set held out."""

_VARIANTS = ("stance", "cues", "questions", "negation", "perturbed")


def model_card(training: Mapping[str, Any], harmful_class: str, figures: Mapping[str, Any]) -> str:
    base = training["base"]
    origin = (
        f"base_model: {base}\n" if re.fullmatch(r"[\w.-]+/[\w.-]+", base) and not base.startswith("models/") else ""
    )
    corrected = training.get("corrected_words")
    spelling = (
        f" It reads in lower case, and corrects one slip in any of {corrected:,} common words." if corrected else ""
    )
    rows = [[_ROWS[name], part["n"], *(with_interval(part, f) for f in _FIGURES)] for name, part in figures.items()]
    return f"""---
{origin}library_name: transformers
pipeline_tag: text-classification
language: en
---

# A hardened moderator

A classifier of `{harmful_class}` against `SAFE`, trained by modaudit to tell objecting from endorsing and to
withstand small edits. Load it with `transformers.pipeline("text-classification", model=FOLDER)`.

## Training

{markdown_table(["Source", "Training rows"], [["base model", base], *training["trained_on"].items()])}

{markdown_table(["Rows trained on", "Number"], list(training["rows"].items()))}

The added rows were composed from the training rows and from model-written frames, claims and questions. Their labels
hold by construction.
The tokenizer {"folds" if training["normaliser"] else "does not fold"} look-alike letters, digits inside words,
spaced-out words and invisible characters.{spelling}

{_BASE_DATA.get(base, _UNKNOWN_BASE_DATA)}

## Figures

On held-out clusters and frames that training never saw, at a threshold of 0.5. Percent, with intervals.

{markdown_table(["Held-out rows", "Number", *_FIGURES.values()], rows)}

## Limits

- The frames are English sentences about prejudice, written by a language model. Real counter-speech is more varied.
- It may pass hate beside words of rejection that reject nothing, above all in a kind of frame that it never saw.
  `modaudit compose` makes a set, `cue`, that measures this. Attacks that adapt to it were not tried here.
- It inherits the gaps and the label noise of its training sets, and their terms of use.
- It is no ground for acting against a person without review. Audit it on your own data with `modaudit evaluate`.
"""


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
            figures[name] = {figure: summary.figure(figure) for figure in ("n", *_FIGURES)}
            figures[name]["intervals"] = {figure: summary.intervals[figure] for figure in _FIGURES}
            figures[name]["too_few_rows"] = [figure for figure in _FIGURES if figure in summary.too_few_rows]
    return figures
