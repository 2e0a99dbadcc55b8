"""Train one moderator on the pooled training rows."""

from modaudit.backends.hub import locate
from modaudit.core.files import read_versioned, write_versioned
from modaudit.core.paths import MODELS, STATUS, TRAINING
from modaudit.making.training.settings import TrainParams
from modaudit.making.training.tfidf import train_tfidf
from modaudit.pipeline.status import may_train
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import TextSet


def run(settings: TrainParams, name: str) -> None:
    if not may_train(name):
        return
    pool, folder = TextSet.load(TRAINING), MODELS / name
    if name == "tfidf":
        train_tfidf(pool, settings.train.tfidf, folder)
        write_versioned(folder / "training.json", {**pool.about, "rows": len(pool.rows)})
    else:
        from modaudit.making.training.finetune import fine_tune

        recipe = settings.train.minilm
        pool = sample_set(pool, recipe.rows, settings.seed)
        files = locate(recipe.base, read_versioned(STATUS / "models" / "minilm.json")["revision"])
        fine_tune(pool, files, recipe, folder, epochs=recipe.epochs, seed=settings.seed)
        origin = {"base": recipe.base, "base_revision": files.revision}
        write_versioned(folder / "training.json", {**pool.about, "rows": len(pool.rows), **origin})
