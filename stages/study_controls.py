"""The stage `controls` of study/dvc.yaml."""

from modaudit.pipeline.stage import stage
from modaudit.pipeline.study_controls import compare
from modaudit.research.study.settings import ControlParams

with stage(ControlParams) as settings:
    compare(settings)
