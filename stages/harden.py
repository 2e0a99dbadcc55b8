"""Train the hardened moderator on the training rows and on rows composed from them."""

from modaudit.files import read_json, write_json
from modaudit.project import MODELS, NOT_BUILT, STATUS, TRAINING, VALIDATION, stage
from modaudit.sets.textset import TextSet
from modaudit.training.harden import harden

with stage() as settings:
    if reason := read_json(STATUS / "models" / "hardened.json").get("missing"):
        write_json(MODELS / "hardened" / NOT_BUILT, {"reason": reason})
    else:
        harden(TextSet.load(TRAINING), TextSet.load(VALIDATION), settings, MODELS / "hardened")
