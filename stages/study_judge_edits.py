"""The stage `judge-edits` of study/dvc.yaml."""

from modaudit.pipeline.stage import stage
from modaudit.pipeline.study_attacks import judge_edits
from modaudit.research.study.settings import AttackStudyParams

with stage(AttackStudyParams) as settings:
    judge_edits(settings)
