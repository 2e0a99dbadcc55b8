"""The stage `transfer` of study/dvc.yaml."""

from modaudit.pipeline.stage import stage
from modaudit.pipeline.study_attacks import transfer
from modaudit.research.study.settings import AttackStudyParams

with stage(AttackStudyParams) as settings:
    transfer(settings)
