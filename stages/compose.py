"""The stage `compose` of dvc.yaml."""

from modaudit.making.compose.settings import ComposeParams
from modaudit.pipeline.compose import run
from modaudit.pipeline.stage import stage

with stage(ComposeParams) as settings:
    run(settings)
