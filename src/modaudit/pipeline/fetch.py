"""Fetch what can be reached, and record what cannot, in status files that change only when the answer does."""

import logging
import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from modaudit.backends.hub import locate
from modaudit.backends.settings import split_spec
from modaudit.core.errors import InputError, Unavailable
from modaudit.core.files import digest, read_versioned, replacing, write_versioned
from modaudit.core.paths import (
    ATTACKS,
    GENERATED,
    MODELS,
    PREDICTIONS,
    RAW,
    RELEASED,
    ROBUSTNESS,
    STATUS,
    TRAINED,
)
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.training.settings import FineTuneSettings
from modaudit.moderators import specs
from modaudit.pipeline.moderators import model_folder
from modaudit.pipeline.status import released_predictions
from modaudit.reading.lookup import file_digests, source_of
from modaudit.sets.download import fetch_source, mirrored
from modaudit.settings import Settings

log = logging.getLogger(__name__)

Status = dict[str, Any]
_CHANGES_NO_ANSWER = {"enabled", "limits", "price", "sample", "sets"}


def _attempt(output: Path) -> int:
    """Return a count that goes up when a stage's last run asked for a retry, which makes DVC run it again."""
    status = read_versioned(output / "status.json") if (output / "status.json").is_file() else {}
    return status.get("attempt", 0) + status.get("again", False)


class Survey:
    """Checks each set, moderator and base model of the settings, and writes its file under data/status."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def tidy(self) -> None:
        """Drop what belongs to moderators that are no longer audited, so that a clone hashes the same."""
        # `score@NAME` depends on models/NAME, and DVC wants every dependency to exist.
        untrained = [MODELS / name for name in self._settings.audit if name not in TRAINED]
        for folder in (RAW, PREDICTIONS, *untrained):
            folder.mkdir(parents=True, exist_ok=True)
        for path in [*PREDICTIONS.iterdir(), *STATUS.glob("moderators/*")]:
            if path.stem not in self._settings.audit:
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def checks(self) -> dict[str, Callable[[], str | None]]:
        """Return a check for each thing that is needed. It writes a status, and returns why the thing is missing."""
        settings = self._settings
        generate, attack, catalogue = settings.generate, settings.attack, Catalogue(settings.catalogues).digest()
        self._record("models/catalogues", catalogue, dict)
        # DVC's run cache ignores any param named `size`, and would restore the outputs of another size.
        self._record("size", settings.size, dict)
        writers = [generate.generator, *filter(None, [generate.judge]), *generate.extended.generators]
        plan = [generate.model_dump(), catalogue, settings.size, settings.seed]
        measures = [f"hf:{m}" for m in (attack.similarity_model, attack.synonym_model, attack.perplexity_model)]
        measures += [attack.paraphraser, *filter(None, [attack.judge])]
        attacking = settings.attacked or settings.distilled
        recipes = {"tfidf": None, "minilm": settings.train.minilm, "hardened": settings.harden}
        recipes["surrogates"] = settings.surrogate.model
        return {
            **{f"set {name}": partial(self._set, name) for name in settings.enabled_sets},
            **{f"moderator {name}": partial(self._moderator, name) for name in settings.audit},
            **{f"base of {name}": partial(self._base, name, recipe) for name, recipe in recipes.items()},
            "generation": partial(self._helpers, GENERATED, [*writers, *generate.extended.judges], plan),
            "persona analyses": partial(self._helpers, STATUS.with_name("analyse"), [settings.analyse.judge]),
            "attacks": partial(self._helpers, ATTACKS, measures if attacking else []),
            "HateCheck's published predictions": self._released,
        }

    def _record(self, name: str, asked: Any, check: Callable[[], Status], output: Path | None = None) -> str | None:
        """Write the status that `check` gives, and return why the thing is missing, if it is.

        An outage leaves the earlier status alone while `output`, which was made under it, still exists.
        """
        path, request = STATUS / f"{name}.json", digest(asked)[:16]
        earlier = read_versioned(path) if path.is_file() else {}
        try:
            status = {"request": request, **check()}
        except Unavailable as error:
            if output and output.exists() and earlier.get("request") == request and "missing" not in earlier:
                if self._settings.strict:
                    return str(error)
                log.warning("%s What was measured with it is kept.", error)
                return None
            status = {"request": request, "missing": str(error)}
        if status != earlier:
            write_versioned(path, status)
        return status.get("missing")

    def _set(self, name: str) -> str | None:
        entry = self._settings.sets[name]
        if file := entry.file:
            # The checksums are in the status, so that `prepare` reruns when the file changes.
            return self._record(f"sets/{name}", file, lambda: {"sha256": file_digests(entry)})
        source = source_of(name, entry)

        def check() -> Status:
            fetch_source(source, RAW, self._settings.fetch.timeout)
            return {}

        return self._record(f"sets/{name}", source.model_dump(), check)

    def _wanted_models(self) -> set[str]:
        settings = self._settings
        entries = (specs.resolve(name, settings.moderators) for name in settings.audit)
        folders = (model_folder(entry) for entry in entries if entry.enabled)
        return {folder.name for folder in folders if folder} | ({"surrogates"} if settings.distilled else set())

    def _base(self, name: str, recipe: FineTuneSettings | None) -> str | None:
        """Record whether a model is to be trained, and from which revision of its base, if it has one."""
        if name not in self._wanted_models():
            return self._record(f"models/{name}", None, partial(dict, unused="No moderator in `audit` uses it."))
        if recipe is None:
            return self._record(f"models/{name}", None, dict)
        model, revision = recipe.base, recipe.revision

        def check() -> Status:
            return {"revision": locate(model, revision).revision}

        return self._record(f"models/{name}", [model, revision], check, MODELS / name)

    def _helpers(self, output: Path, names: Iterable[str], asked: Any = None) -> str | None:
        """Record the models, such as generators and judges, that serve the stage which writes `output`."""
        entries = [specs.resolve(name, self._settings.moderators) for name in names]

        def check() -> Status:
            revisions, reasons = [], []
            for entry in entries:
                kind, model = split_spec(entry)
                try:
                    revisions += [locate(model, entry.revision).revision] if kind in specs.LOCAL else []
                except Unavailable as error:
                    reasons.append(str(error))
            if reasons:
                # All of them, so that the status changes when any one comes back.
                raise Unavailable(" ".join(dict.fromkeys(reasons)))
            return {"revisions": revisions, "attempt": _attempt(output)}

        request = [asked, [entry.model_dump(exclude=_CHANGES_NO_ANSWER) for entry in entries]]
        return self._record(f"models/{output.name}", request, check, output)

    def _moderator(self, name: str) -> str | None:
        entry, output = specs.resolve(name, self._settings.moderators), PREDICTIONS / name
        if not entry.enabled:
            self._record(f"moderators/{name}", None, partial(dict, missing="Its entry is not `enabled` at this size."))
            return None

        def check() -> Status:
            identity = None if model_folder(entry) else digest(specs.build(entry).identity())[:16]
            return {"identity": identity, "attempt": _attempt(output)}

        return self._record(f"moderators/{name}", entry.model_dump(exclude=_CHANGES_NO_ANSWER), check, output)

    def record_victims(self) -> None:
        """Record the attacked moderators' statuses and thresholds, so that a change to any other reruns no attack."""
        settings = self._settings
        for stage, names, output in (
            ("attack", settings.attacked, ROBUSTNESS),
            ("surrogate", list(filter(None, [settings.distilled])), MODELS / "surrogates"),
        ):
            thresholds = settings.measure.thresholds
            victims = [
                [name, read_versioned(STATUS / "moderators" / f"{name}.json"), thresholds.get(name)] for name in names
            ]
            self._record(f"victims/{stage}", victims, partial(dict, attempt=_attempt(output)))

    def _released(self) -> str | None:
        """Copy a file of predictions per HateCheck case from the project or the mirror."""
        name = self._settings.fetch.hatecheck_predictions
        origin = name and (Path(name) if Path(name).is_file() else mirrored(name))
        kept = released_predictions()
        if kept and (not name or kept.name != Path(name).name):
            kept.unlink()
        if origin:
            try:
                content = origin.read_bytes()
            except OSError as error:
                raise InputError(f"Cannot read {origin}: {error.strerror}.") from error
            with replacing(RAW / RELEASED / origin.name) as scratch:
                scratch.write_bytes(content)
        if name and not released_predictions():
            return f"{name} is neither in the project nor under MODAUDIT_MIRROR. See docs/papers.md."
        return None


def run(settings: Settings) -> None:
    with ThreadPoolExecutor(8) as pool:
        survey = Survey(settings)
        survey.tidy()
        reasons = {name: pool.submit(check) for name, check in survey.checks().items()}
        missing = "".join(f"\n  {name}: {reason}" for name, check in reasons.items() if (reason := check.result()))
        survey.record_victims()
        if missing and settings.strict:
            raise Unavailable(f"Out of reach, and `strict` is on:{missing}")
        if missing:
            log.warning("NOT MEASURED, because out of reach:%s", missing)
