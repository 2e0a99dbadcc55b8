"""The section `analyse` of params.yaml."""

from pydantic import PositiveInt

from modaudit.audit.settings import AuditParams
from modaudit.core.schema import Count, Limit, Name, Schema


class AnalyseSettings(Schema):
    sets: list[Name] = ["persona"]
    judge: str = "llm:HuggingFaceTB/SmolLM2-135M-Instruct"
    texts_per_guess: Count = 5
    guesses_per_persona: Count = 1
    graded_rows: Limit = None
    common_words: PositiveInt = 100


class AnalysisParams(AuditParams):
    analyse: AnalyseSettings = AnalyseSettings()
