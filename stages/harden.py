"""The stage `harden` of dvc.yaml."""

from modaudit.making.training.recipe import HardenParams
from modaudit.pipeline.harden import run
from modaudit.pipeline.stage import stage

with stage(HardenParams) as settings:
    run(settings)
