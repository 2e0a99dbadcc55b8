"""The section `analyse` of params.yaml."""

from pydantic import PositiveInt

from modaudit.audit.settings import AuditParams
from modaudit.core.schema import Name, Schema


class AnalyseSettings(Schema):
    sets: list[Name] = ["persona"]
    judge: str = "nli:MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
    texts_per_guess: PositiveInt = 5
    guesses_per_persona: PositiveInt = 1
    graded_rows: PositiveInt | None = None
    common_words: PositiveInt = 100


class AnalysisParams(AuditParams):
    analyse: AnalyseSettings = AnalyseSettings()
