"""Read and check the input, then score and measure it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from modaudit.api.evaluation import Evaluation, evaluation_of
from modaudit.api.options import Options
from modaudit.api.parts import read_parts
from modaudit.api.scales import as_share, scale_in_use
from modaudit.audit.model_versions import with_version
from modaudit.audit.precision import with_precision_check
from modaudit.audit.predict import Meter, estimate, predict
from modaudit.audit.rules import Rules
from modaudit.audit.run import Audit, audit
from modaudit.audit.usage import with_usage
from modaudit.backends.settings import split_spec
from modaudit.core.errors import InputError, Unavailable
from modaudit.core.paths import PARAMS
from modaudit.metrics.records import NotMeasured
from modaudit.moderators import specs
from modaudit.moderators.base import Moderator
from modaudit.moderators.maps import check_maps, with_maps
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.estimate import Estimate
from modaudit.scoring.ray_engine import RayEngine
from modaudit.scoring.resuming import keeping_answers
from modaudit.scoring.runner import Runner
from modaudit.sets.predictions import Predictions
from modaudit.settings import find_settings


def evaluate(
    data: str | Path = "starter",
    moderators: str | Sequence[str] | Mapping[str, str | Moderator] = specs.DEFAULT_MODERATOR,
    **options: Any,
) -> Evaluation:
    """Audit `moderators` on a file or a named set.

    Moderators are SPECs, or a mapping from names to SPECs or `Moderator` objects. The options are the
    flags of `modaudit evaluate` with underscores, such as `by=["target"]` or `label_map={"ham": "SAFE"}`.
    """
    with keeping_answers():
        return evaluation_of(Plan(data, moderators, Options.named(options)).run())


def _by_name(moderators: object) -> dict[str, str | Moderator]:
    if isinstance(moderators, Mapping):
        pairs = list(moderators.items())
    elif isinstance(moderators, Iterable) and not isinstance(moderators, str):
        pairs = [(spec, spec) for spec in moderators]
    else:
        pairs = [(moderators, moderators)]
    if not pairs or not all(isinstance(name, str) and isinstance(given, str | Moderator) for name, given in pairs):
        raise InputError("`moderators` is a SPEC, a list of SPECs, or a mapping from names to SPECs or Moderators.")
    return dict(pairs)


class Plan:
    """An evaluation whose input has been read and checked, before any text is scored."""

    def __init__(
        self,
        data: str | Path,
        moderators: str | Sequence[str] | Mapping[str, str | Moderator],
        options: Options,
    ) -> None:
        self.options = options
        self.settings = find_settings(Path(options.config) if options.config else None)
        if not isinstance(data, str | PathLike):
            raise InputError(f"`data` is a path or the name of a set, not a {type(data).__name__}.")
        named = _by_name(moderators)
        self.engine = RayEngine(options.ray_address, options.ray_actors) if options.engine == "ray" else None
        entries = self.entries = {name: self._entry(m) for name, m in named.items() if isinstance(m, str)}
        columns = [target for kind, target in map(split_spec, entries.values()) if kind == "column"]
        self.tested, self.held_out = read_parts(data, options, self.settings, columns)
        self.rules = self._rules(list(named))
        self._meters: dict[str, Meter] = {}
        self.moderators: dict[str, Moderator | Unavailable] = {}
        for name, given in named.items():
            if isinstance(given, Moderator):
                given.uses_windows = options.windows
            try:
                self.moderators[name] = specs.build(entries[name]) if isinstance(given, str) else given
            except Unavailable as error:
                self.moderators[name] = error

    def _entry(self, spec: str) -> ModeratorSettings:
        options = self.options
        entry = with_maps(specs.at_address(spec, self.settings.moderators, options.base_url), options)
        if not options.config:
            specs.announce_entry(spec, self.settings.moderators, PARAMS)
        flags: dict[str, Any] = {"prompt": options.prompt} if options.prompt else {}
        flags["windows"] = entry.windows or options.windows
        if options.max_calls is not None:
            flags["limits"] = entry.limits.model_copy(update={"max_calls": options.max_calls})
        if options.precision and split_spec(entry)[0] in specs.LOCAL:
            flags["precision"] = ModeratorSettings.parse({"precision": options.precision}, "--precision").precision
        return entry.model_copy(update=flags)

    def _rules(self, names: Sequence[str]) -> Rules:
        """Those of the settings, where no flag says otherwise."""
        options, rules = self.options, self.settings.rules
        if options.threshold is not None:
            threshold = as_share(options.threshold, scale_in_use(self.tested, names, self.entries))
            rules = replace(rules, thresholds=dict.fromkeys(names, threshold))
        if options.fits:
            rules = replace(rules, fit_goals=dict.fromkeys(names, options.fit_threshold or "f1"))
        filtered_is_flagged = rules.filtered_is_flagged or options.filtered_is_flagged
        return replace(rules, filtered_is_flagged=filtered_is_flagged, prevalence=options.prevalence)

    def _is_fitted(self, name: str) -> bool:
        return name in self.rules.fit_goals and not self.held_out.rows.empty

    def estimates(self) -> list[Estimate | str]:
        with Runner(use_cache=not self.options.no_cache) as runner:
            return [
                f"{name}: not measured. {moderator}"
                if isinstance(moderator, Unavailable)
                else estimate(runner, name, moderator, [self.tested, *[self.held_out] * self._is_fitted(name)])
                for name, moderator in self.moderators.items()
            ]

    def run(self) -> Audit:
        predictions: dict[str, Predictions | str] = {}
        held_out = {}
        with Runner(use_cache=not self.options.no_cache, engine=self.engine) as runner:
            for name, moderator in self.moderators.items():
                try:
                    if isinstance(moderator, Unavailable):
                        raise moderator
                    predictions[name] = self._predict(runner, name, moderator)
                    if self._is_fitted(name):
                        answers = predict(runner, name, moderator, self.held_out)
                        held_out[name] = [self.rules.judge(name, self.held_out, answers)]
                except Unavailable as error:
                    if self.settings.strict:
                        raise
                    predictions[name] = str(error)
        check_maps(self.options, self.tested, self.entries, predictions)
        done = audit(self.tested, predictions, self.rules, held_out=held_out, paper_tables=True)
        if not done.judged:
            reasons = (f"{name}: {r.reason}" for name, r in done.results.items() if isinstance(r, NotMeasured))
            raise Unavailable(" ".join(reasons))
        return with_usage(done, self._meters)

    def _predict(self, runner: Runner, name: str, moderator: Moderator) -> Predictions:
        self._meters[name] = []
        predictions = predict(runner, name, moderator, self.tested, self._meters[name])
        entry = self.entries.get(name)
        predictions = with_version(predictions, moderator, entry.spec if entry else None)
        if not entry:
            return predictions
        return with_precision_check(runner, name, entry, self.tested, predictions, self.rules.thresholds.get(name))
