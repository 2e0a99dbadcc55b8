"""Compose the stance, speaker and target sets from the test rows of public sets."""

from modaudit.generation.catalogue import Catalogue
from modaudit.generation.compose import Composer
from modaudit.generation.review import corrected
from modaudit.project import REVIEWS, SETS, load_sets, stage
from modaudit.schema import at_size

with stage() as settings:
    public, own = load_sets("public"), settings.compose
    seeds = [public[name].part("test") for name in own.seeds if name in public]
    composer = Composer(seeds, Catalogue(settings.catalogues), settings.seed)
    for text_set in composer.all(at_size(own.statements, settings.size), at_size(own.frames, settings.size)):
        corrected(text_set, REVIEWS).save(SETS / "made" / f"{text_set.name}.parquet")
