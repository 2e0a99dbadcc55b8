"""Compose the stance, speaker, target, cue, typo and hate-types sets from the test rows of public sets."""

from modaudit.core.paths import REVIEWS, SETS
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.compose.composer import Composer
from modaudit.making.compose.hate_types import hate_types
from modaudit.making.compose.settings import ComposeParams
from modaudit.reading.corrections import corrected
from modaudit.sets.workspace import load_sets


def run(settings: ComposeParams) -> None:
    public, compose = load_sets("public"), settings.compose
    seeds = [public[name].part("test") for name in compose.seeds if name in public]
    composer = Composer(seeds, Catalogue(settings.catalogues), settings.seed)
    varied = composer.all(compose.statements, compose.frames)
    for text_set in (*varied, hate_types(public, compose.posts_per_type, settings.seed)):
        corrected(text_set, REVIEWS).save(SETS / "made" / f"{text_set.name}.parquet")
