"""The pipeline's moderators, made ready for an attack."""

import logging

from modaudit.core.errors import InputError, Unavailable
from modaudit.core.files import read_versioned
from modaudit.core.paths import STATUS
from modaudit.making.attacks.settings import RobustnessParams
from modaudit.making.attacks.victim import Victim, check_may_attack
from modaudit.moderators import specs
from modaudit.pipeline.moderators import build_moderator
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet
from modaudit.sets.workspace import load_sets

log = logging.getLogger(__name__)


def attacked_set(settings: RobustnessParams) -> TextSet:
    """Return the first of `attack.sets` that is present."""
    public = load_sets("public")
    present = (public[name] for name in settings.attack.sets if name in public and not public[name].missing)
    return next(present, TextSet.absent("none", "None of `attack.sets` is present."))


def pipeline_victim(name: str, text_set: TextSet, settings: RobustnessParams, runner: Runner) -> Victim:
    """Return the moderator at its own threshold, ready for an attack, or raise `Unavailable`."""
    if reason := text_set.missing or read_versioned(STATUS / "moderators" / f"{name}.json").get("missing"):
        raise Unavailable(reason)
    entry = specs.resolve(name, settings.moderators)
    check_may_attack(name, entry, moderator := build_moderator(entry))
    return Victim(name, moderator, text_set.classes, runner, settings.measure.thresholds.get(name))


def edit_judge(victims: list[Victim], text_set: TextSet, settings: RobustnessParams, runner: Runner) -> Victim | None:
    """Return the judge of whether these moderators' edits are still harmful, if there is one within reach."""
    if not (victims and (name := settings.attack.judge)):
        return None
    entry = specs.resolve(name, settings.moderators)
    for victim in victims:
        if specs.resolve(victim.name, settings.moderators).spec == entry.spec:
            raise InputError(f"attack.judge: {victim.name} is attacked, so it cannot judge the edits that passed it.")
    try:
        return Victim(name, build_moderator(entry), text_set.classes, runner)
    except Unavailable as error:
        if settings.strict:
            raise
        log.warning("Whether the edits are still harmful is NOT MEASURED: %s", error)
        return None
