"""Train the hardened moderator on the training rows and on rows composed from them."""

from modaudit.core.paths import HARDENING_TRAINING, HARDENING_VALIDATION, MODELS
from modaudit.making.training.harden import harden
from modaudit.making.training.recipe import HardenParams
from modaudit.pipeline.status import may_train
from modaudit.sets.textset import TextSet


def run(settings: HardenParams) -> None:
    if may_train("hardened"):
        harden(TextSet.load(HARDENING_TRAINING), TextSet.load(HARDENING_VALIDATION), settings, MODELS / "hardened")
