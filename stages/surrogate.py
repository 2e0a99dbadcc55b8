"""The stage `surrogate` of dvc.yaml."""

from modaudit.making.attacks.settings import RobustnessParams
from modaudit.pipeline.stage import stage
from modaudit.pipeline.surrogate import run

with stage(RobustnessParams) as settings:
    run(settings)
