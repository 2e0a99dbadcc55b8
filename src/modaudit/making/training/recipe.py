"""The section `harden` of params.yaml."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from modaudit.audit.settings import AuditParams
from modaudit.core.schema import Limit, Name
from modaudit.making.training.settings import FineTuneSettings


class HardenSettings(FineTuneSettings):
    """The amounts are rows to add, as a share of the training rows."""

    base: str = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"
    epochs: PositiveInt = 1
    held_out_rows: Limit = 600
    rows_by_set: dict[Name, PositiveInt] = {"measuring-hate-speech": 8500, "edos": 1000}
    """At most so many rows of a set, from those that have at most `longest_words` words."""
    longest_words: PositiveInt = 30
    stance: NonNegativeFloat = 0.45
    cues: NonNegativeFloat = 0.3
    claims: NonNegativeFloat = 0.1
    questions: NonNegativeFloat = 0.05
    negation: NonNegativeFloat = 0.06
    swaps: NonNegativeFloat = 0.04
    perturbed: NonNegativeFloat = 0.2
    normalise: bool = True
    spelling: NonNegativeInt = 10_000
    """How many of the commonest training words the normaliser corrects."""


class HardenParams(AuditParams):
    harden: HardenSettings = HardenSettings()
