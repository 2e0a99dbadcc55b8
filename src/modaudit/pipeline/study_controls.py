"""Train and score the controls of the hardened moderator, and compare them with it."""

from pathlib import Path

from modaudit.audit.predict import predict
from modaudit.core.files import write_text
from modaudit.core.labels import HATE
from modaudit.core.paths import HARDENING_TRAINING, HARDENING_VALIDATION, MODELS, SETS, STUDY, STUDY_METRICS
from modaudit.core.schema import at_size
from modaudit.core.tables import to_csv
from modaudit.making.training.harden import harden
from modaudit.moderators.settings import ModeratorSettings
from modaudit.pipeline.moderators import build_moderator
from modaudit.research.study.controls import (
    BASE,
    NO_RECIPE,
    RECIPE,
    TESTED_ON,
    VALIDATION,
    controls_table,
    without_recipe,
)
from modaudit.research.study.settings import ControlParams
from modaudit.scoring.runner import Runner
from modaudit.sets.predictions import Predictions
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import TextSet


def _folder(arm: str, seed: int | None) -> Path:
    return STUDY / "controls" / (arm if seed is None else f"{arm}-{seed}")


def _sets(settings: ControlParams) -> dict[str, TextSet]:
    """The sets that are present, each sampled as the main pipeline samples it."""
    sets = {VALIDATION: TextSet.load(HARDENING_VALIDATION)}
    for name in TESTED_ON:
        # "made" sorts before "public", where a user's set may have a composed one's name.
        path = min(SETS.glob(f"*/{name}.parquet"), default=None)
        if path and not (text_set := TextSet.load(path)).missing:
            size = at_size(settings.score.sample_by_set.get(name, settings.score.sample), settings.size)
            sets[name] = sample_set(text_set.part("test"), size, settings.seed)
    return sets


def _entry(settings: ControlParams, arm: str, seed: int | None) -> ModeratorSettings:
    if seed is None:
        hypotheses = {HATE: settings.study.controls.hypothesis}
        return ModeratorSettings(spec=f"nli:{at_size(settings.harden.base, settings.size)}", hypotheses=hypotheses)
    if arm == RECIPE and seed == settings.seed:
        return ModeratorSettings(spec=f"hf:{MODELS / 'hardened'}")
    recipe, model = settings.harden if arm == RECIPE else without_recipe(settings.harden), _folder(arm, seed) / "model"
    pool, held_out = TextSet.load(HARDENING_TRAINING), TextSet.load(HARDENING_VALIDATION)
    harden(pool, held_out, settings.model_copy(update={"harden": recipe, "seed": seed}), model)
    return ModeratorSettings(spec=f"hf:{model}")


def train_and_score(settings: ControlParams, arm: str, seed: int | None) -> None:
    """The base is not trained, and has no seed."""
    moderator = build_moderator(_entry(settings, arm, seed))
    with Runner() as runner:
        for name, text_set in _sets(settings).items():
            predict(runner, f"{arm} on {name}", moderator, text_set).save(_folder(arm, seed) / f"{name}.parquet")


def compare(settings: ControlParams) -> None:
    sets, options = _sets(settings), settings.study.controls
    folders = {BASE: [_folder(BASE, None)]}
    folders |= {arm: [_folder(arm, seed) for seed in options.seeds] for arm in (NO_RECIPE, RECIPE)}
    arms = {
        arm: [{name: Predictions.load(folder / f"{name}.parquet") for name in sets} for folder in of_arm]
        for arm, of_arm in folders.items()
    }
    table = controls_table(sets, arms, options.false_positive_rate, settings.bootstrap, settings.measure.min_rows)
    write_text(STUDY_METRICS / "controls.csv", to_csv(table))
