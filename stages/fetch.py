"""Fetch what can be reached, and say what cannot. It runs every time, and rewrites only what has changed."""

import logging
from concurrent.futures import ThreadPoolExecutor

from modaudit import availability
from modaudit.catalog import RAW
from modaudit.errors import Unavailable
from modaudit.generation.catalogue import Catalogue
from modaudit.project import stage
from modaudit.schema import at_size

with stage() as settings, ThreadPoolExecutor(8) as pool:
    RAW.mkdir(parents=True, exist_ok=True)
    minilm, harden, surrogate, attack = (
        settings.train.minilm,
        settings.harden,
        settings.surrogate.model,
        settings.attack,
    )
    helpers = [
        attack.paraphraser,
        *(f"hf:{m}" for m in (attack.similarity_model, attack.synonym_model, attack.perplexity_model)),
    ]
    generate, catalogue = settings.generate, Catalogue(settings.catalogues).digest()
    availability.record("models", "catalogues", catalogue, dict)
    writers = [
        generate.generator,
        *filter(None, [generate.judge]),
        *generate.extended.generators,
        *generate.extended.judges,
    ]
    plan = [generate.model_dump(), catalogue, settings.size, settings.seed]
    checks = {
        "generation": pool.submit(availability.check_helpers, "generated", writers, plan, settings),
        "persona analyses": pool.submit(
            availability.check_helpers, "analyse", [settings.analyse.judge], None, settings
        ),
        **{f"set {name}": pool.submit(availability.check_set, name, settings) for name in settings.enabled_sets},
        **{f"moderator {name}": pool.submit(availability.check_moderator, name, settings) for name in settings.audit},
        "base of minilm": pool.submit(availability.check_model, "minilm", minilm.base, minilm.revision),
        "base of hardened": pool.submit(
            availability.check_model, "hardened", at_size(harden.base, settings.size), harden.revision
        ),
        "base of the surrogates": pool.submit(
            availability.check_model, "surrogate", surrogate.base, surrogate.revision
        ),
        "attacks": pool.submit(availability.check_helpers, "attack", helpers, None, settings),
        "HateCheck's published predictions": pool.submit(
            availability.check_released, settings.fetch.hatecheck_predictions
        ),
    }
    missing = "".join(f"\n  {name}: {reason}" for name, check in checks.items() if (reason := check.result()))
    availability.record_victims("attack", attack.moderators, settings)
    availability.record_victims("surrogate", filter(None, [settings.surrogate.moderator]), settings)
    if missing and settings.strict:
        raise Unavailable(f"Out of reach, and `strict` is on:{missing}")
    if missing:
        logging.getLogger("modaudit").warning("NOT MEASURED, because out of reach:%s", missing)
