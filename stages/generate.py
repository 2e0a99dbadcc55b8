"""The stage `generate` of dvc.yaml."""

from modaudit.making.generation.settings import GenerationParams
from modaudit.pipeline.generate import run
from modaudit.pipeline.stage import stage

with stage(GenerationParams) as settings:
    run(settings)
