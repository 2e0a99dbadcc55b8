"""The stage `attack` of dvc.yaml."""

from modaudit.making.attacks.settings import RobustnessParams
from modaudit.pipeline.attack import run
from modaudit.pipeline.stage import stage

with stage(RobustnessParams) as settings:
    run(settings)
