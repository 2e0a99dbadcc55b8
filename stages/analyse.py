"""The stage `analyse` of dvc.yaml."""

from modaudit.pipeline.analyse import run
from modaudit.pipeline.stage import stage
from modaudit.research.analyses.settings import AnalysisParams

with stage(AnalysisParams) as settings:
    run(settings)
