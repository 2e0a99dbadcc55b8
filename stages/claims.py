"""The stage `claims` of dvc.yaml."""

from modaudit.pipeline.claims import run
from modaudit.pipeline.stage import stage
from modaudit.research.study.settings import ClaimParams

with stage(ClaimParams) as settings:
    run(settings)
