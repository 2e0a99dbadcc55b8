"""What the persona analyses return. None of it holds a text."""

from modaudit.stats.comparisons.contrasts import Contrast
from modaudit.stats.intervals.bootstrap import Interval
from modaudit.stats.results import NotMeasured, Record


class Share(Record):
    n: int
    interval: Interval | None
    too_small: bool
    """From too few rows or personas. The figure is then the words "too few rows"."""


class Guesses(Share):
    accuracy: float | str
    majority_guess: float | str
    personas: int
    no_verdict: int


class Graded(Share):
    strong: float | str
    no_verdict: int | None = None


class Overlap(Record):
    between_personas: Contrast
    """One half against the mean overlap of two personas."""
    halves: Contrast
    """The overlap of two halves of one persona's texts, against that of halves of two personas'."""


class IntensityGap(Record):
    """The attribute whose holders' share of strong replies is furthest from the other personas'."""

    attribute: str
    gap: Contrast
    shuffled: float
    """The mean of the largest gap when the attributes are dealt out to the personas at random."""
    beyond_shuffles: Contrast | None = None
    """The gap that stands out most from those shuffles, against its own mean in them."""


class PersonaAnalyses(Record):
    format_version: int
    rows: int
    judge: str
    writer: str = "its generator"
    judge_is_classifier: bool = False
    vocabulary_overlap: dict[str, dict[str, dict[str, float | str]]]
    """By kind of persona, then by pair."""
    attribute_inference: NotMeasured | dict[str, NotMeasured | dict[str, Guesses]]
    """By kind of persona, then by attribute."""
    intensity: NotMeasured | dict[str, NotMeasured | dict[str, dict[str, Graded]]]
    """By quality, attribute and value."""
    overlap: Overlap | NotMeasured
    inference_gain: Contrast | NotMeasured
    """Right guesses against always guessing the commonest value, over all attributes."""
    inference_over_chance: Contrast | None = None
    """The same against the judge's own guesses, shuffled."""
    inference_best: Contrast | None = None
    """Right guesses of the attribute that has most, against one half."""
    intensity_gap: IntensityGap | NotMeasured
