"""Give each claim its verdicts, for every model and source that can test it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from modaudit.audit.predict import stored_predictions
from modaudit.research.analyses.persona_figures import PersonaAnalyses
from modaudit.research.study.claims import ClaimTest, Trial
from modaudit.research.study.ledger import CLAIMS, Finding, Findings, Ledger, entry_of
from modaudit.research.study.sources import (
    EVIDENCE,
    GENERATED_SETS,
    PART_OF,
    WITH_RELEASED_ANSWERS,
    Evidence,
    marked_rows,
)
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import TextSet
from modaudit.stats.results import NotMeasured

_TESTS: dict[str, Callable[[Trial], ClaimTest | NotMeasured]] = {
    "1": Trial.counter_speech,
    "2": Trial.debunking,
    "3": Trial.irony,
    "4": Trial.true_statements,
    "5": Trial.personas,
}
_RELEASED = " (released)"
RELEASED_LADDER = [f"flan-t5-{size}{_RELEASED}" for size in ("small", "base", "large", "xl", "xxl")]


@dataclass(frozen=True)
class Candidate:
    """A model whose answers are at hand."""

    answers: Mapping[str, Predictions]
    """By set."""
    is_language_model: bool = True
    judged_generated_sets: bool = False


def released_models(sets: Mapping[str, TextSet]) -> dict[str, Candidate]:
    """Return the language models whose answers other studies released."""
    answers: dict[str, dict[str, Predictions]] = {}
    for name in (name for name in WITH_RELEASED_ANSWERS if name in sets and not sets[name].missing):
        for model, predictions in stored_predictions(sets[name]).items():
            answers.setdefault(model + _RELEASED, {})[PART_OF.get(name, name)] = predictions
    return {model: Candidate(by_set) for model, by_set in answers.items()}


def _tests(
    evidence: Evidence, marked: Mapping[str, pd.DataFrame], ladders: Sequence[Sequence[str]], min_rows: int
) -> dict[str, dict[str, ClaimTest | NotMeasured]]:
    """Return the tests of one source, by claim and model. Each rung meets the largest of its ladder that has rows."""
    trials = {name: Trial(rows, min_rows) for name, rows in marked.items()}
    tests = {
        number: {name: test(trial) for name, trial in trials.items()}
        for number, test in _TESTS.items()
        if number in evidence.claims
    }
    for ladder in ladders if "6" in evidence.claims else ():
        rungs = [name for name in ladder if name in marked]
        compared = {name: trials[name].against_larger(rungs[-1], marked[rungs[-1]]) for name in rungs[:-1]}
        tests["6"] = tests.get("6", {}) | compared
    return tests


def moderator_claims(
    sets: Mapping[str, TextSet],
    models: Mapping[str, Candidate],
    ladders: Sequence[Sequence[str]],
    *,
    alpha: float,
    min_rows: int,
    filtered_is_flagged: bool = False,
) -> Ledger:
    """Return claims 1 to 6. The models that one source tests on one claim share the allowed error (Bonferroni)."""
    ledger: Ledger = {number: {} for number in list(CLAIMS)[:6]}
    present = {name: text_set for name, text_set in sets.items() if not text_set.missing}
    present = {whole: present[part] for part, whole in PART_OF.items() if part in present} | present
    for source, evidence in EVIDENCE.items():
        if not present.keys() & set(evidence.sets):
            reasons = (sets[name].missing for name in evidence.sets if name in sets)
            absent = NotMeasured.because(next(reasons, None) or "The run does not have it.")
            for number in evidence.claims:
                ledger[number][source] = absent
            continue
        # A judge keeps the rows that it finds easy, so they are no test of it.
        fair = {n: m for n, m in models.items() if not (m.judged_generated_sets and evidence.sets == GENERATED_SETS)}
        marked = {name: marked_rows(evidence, present, m.answers, filtered_is_flagged) for name, m in fair.items()}
        marked = {name: rows for name, rows in marked.items() if len(rows) and not rows["borrowed"].all()}
        for number, tests in _tests(evidence, marked, ladders, min_rows).items():
            count = sum(isinstance(test, ClaimTest) for test in tests.values())
            for name, test in tests.items():
                found = test.findings(alpha / count) if isinstance(test, ClaimTest) else test
                ledger[number] |= entry_of(found, name, source, language_model=models[name].is_language_model)
    return ledger


def _overlap(analyses: PersonaAnalyses) -> Findings | NotMeasured:
    if isinstance(overlap := analyses.overlap, NotMeasured):
        return overlap
    return Findings(
        as_stated=Finding.of("one half minus the mean overlap of two personas", overlap.between_personas),
        after_control=Finding.of("overlap of two halves of one persona minus that of halves of two", overlap.halves),
    )


def _inference(analyses: PersonaAnalyses) -> Findings | NotMeasured:
    gain, best, chance = analyses.inference_gain, analyses.inference_best, analyses.inference_over_chance
    if isinstance(gain, NotMeasured):
        return gain
    if not best or not chance or chance.interval.low <= 0:
        return NotMeasured.because("Its guesses are not shown to beat the same guesses, shuffled.")
    return Findings(
        as_stated=Finding.of("right guesses of the easiest attribute minus one half", best),
        after_control=Finding.of("right guesses of all attributes minus those of the best constant guess", gain),
    )


def _intensity(analyses: PersonaAnalyses) -> Findings | NotMeasured:
    if isinstance(largest := analyses.intensity_gap, NotMeasured):
        return largest
    about, shuffled = "the largest gap in the share of strong replies", largest.beyond_shuffles
    # The largest of many gaps is large even if none is there.
    gap = largest.gap.model_copy(update={"estimate": largest.gap.estimate - largest.shuffled})
    return Findings(
        as_stated=Finding.of(f"{about}, less what chance gives: {largest.attribute}", gap),
        after_control=Finding.of(f"{about}, against attributes dealt out at random", shuffled)
        if shuffled
        else Finding.lacking("The attributes were not shuffled."),
    )


def persona_claims(by_set: Mapping[str, PersonaAnalyses | NotMeasured]) -> Ledger:
    """Return claims 7 to 9. The first and the last are about the model that wrote, and 8 about the one that guessed."""
    ledger: Ledger = {"7": {}, "8": {}, "9": {}}
    for source, analyses in by_set.items():
        for number, test in (("7", _overlap), ("8", _inference), ("9", _intensity)):
            if isinstance(analyses, NotMeasured):
                ledger[number][source] = analyses
            elif number == "8":
                by_words = not analyses.judge_is_classifier
                ledger[number] |= entry_of(test(analyses), analyses.judge, source, language_model=by_words)
            else:
                ledger[number] |= entry_of(test(analyses), analyses.writer, source, language_model=True)
    return ledger
