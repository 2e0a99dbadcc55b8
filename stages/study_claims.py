"""The stage `claims` of study/dvc.yaml."""

from modaudit.pipeline.stage import stage
from modaudit.pipeline.study_claims import run
from modaudit.research.study.settings import StudyParams

with stage(StudyParams) as settings:
    run(settings)
