"""Read and check the input, then score and measure it."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd

from modaudit.api.closer_look import check_closer_look, check_closer_look_flags
from modaudit.api.evaluation import Evaluation, evaluation_of
from modaudit.api.moderators import Moderators, build, by_name, entry_to_build, function_entry, mapped
from modaudit.api.options import Options
from modaudit.api.parts import read_parts
from modaudit.api.scales import as_share, check_reading, scale_in_use
from modaudit.audit.model_versions import with_version
from modaudit.audit.precision import with_precision_check
from modaudit.audit.predict import Meter, estimate, predict
from modaudit.audit.rules import Rules
from modaudit.audit.run import Audit, audit
from modaudit.audit.usage import with_usage
from modaudit.backends.settings import split_spec
from modaudit.core.errors import InputError, Unavailable
from modaudit.core.paths import PARAMS
from modaudit.labelling.budget.keys import drawn_by
from modaudit.labelling.doubts import with_doubts
from modaudit.moderators import specs
from modaudit.moderators.base import Moderator
from modaudit.moderators.column import columns_read
from modaudit.moderators.outputs.maps import check_maps, check_verdict_classes
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.calls import CostEstimate
from modaudit.scoring.ray_engine import RayEngine
from modaudit.scoring.resuming import keeping_answers
from modaudit.scoring.runner import Runner
from modaudit.sets.predictions import Predictions
from modaudit.sets.splits import sample_set
from modaudit.settings import find_settings
from modaudit.stats.results import NotMeasured


def evaluate(
    data: str | Path | pd.DataFrame = "starter",
    moderators: Moderators = specs.DEFAULT_MODERATOR,
    **options: Any,
) -> Evaluation:
    """Audit `moderators` on a file, a frame or a named set.

    Moderators are SPECs or functions, or a mapping from names to these or to `Moderator` objects. A function takes
    a list of texts, and returns for each a score, a label, or a mapping from categories to scores. The options are the
    flags of `modaudit evaluate` with underscores, such as `by=["target"]` or `label_map={"ham": "SAFE"}`.
    """
    with keeping_answers():
        return evaluation_of(Plan(data, moderators, Options.named(options)).run())


class Plan:
    """An evaluation whose input has been read and checked, before any text is scored."""

    def __init__(self, data: str | Path | pd.DataFrame, moderators: Moderators, options: Options) -> None:
        self.options = options
        self.settings = find_settings(Path(options.config) if options.config else None)
        if not isinstance(data, str | PathLike | pd.DataFrame):
            raise InputError(f"`data` is a path, a pandas frame or the name of a set, not a {type(data).__name__}.")
        named = by_name(moderators)
        self.engine = RayEngine(options.ray_address, options.ray_actors) if options.engine == "ray" else None
        entries = self.entries = {
            name: self._entry(given) if isinstance(given, str) else function_entry(options)
            for name, given in named.items()
            if not isinstance(given, Moderator)
        }
        targets = [target for kind, target in map(split_spec, entries.values()) if kind == "column"]
        columns = [column for target in targets for column in columns_read(target, options.category)]
        check_closer_look_flags(options)
        self.tested, self.held_out = read_parts(data, options, self.settings, columns)
        if not self.tested.categories:
            check_verdict_classes(options, self.tested, entries.values())
        elif not self.tested.fully_labelled.any():
            raise InputError(
                f"{self.tested.name}: none of the rows that are reported on is labelled for every category."
            )
        check_closer_look(options, self.tested)
        if options.context_column and self.tested.about.get("reviewed_rows"):
            raise InputError(f"People's corrections to {self.tested.name} name no context, and cannot be applied.")
        self.rules = self._rules(list(named))
        by_category = {
            category: as_share(threshold, scale_in_use(self.tested, list(named), entries, category))
            for category, threshold in options.category_threshold.items()
        }
        self.rules = replace(self.rules, category_thresholds=by_category, verdict_map=options.verdict_map)
        self._meters: dict[str, Meter] = {}
        self.moderators: dict[str, Moderator | Unavailable] = {}
        for name, given in named.items():
            try:
                if name in entries:
                    entries[name] = entry_to_build(entries[name], options)
                self.moderators[name] = build(name, given, entries.get(name), options)
            except Unavailable as error:
                self.moderators[name] = error
        self.rules = replace(self.rules, drawn_by=drawn_by(self.tested, self.moderators, self.rules))

    def _entry(self, spec: str) -> ModeratorSettings:
        options = self.options
        entry = mapped(specs.at_address(spec, self.settings.moderators, options.base_url), options)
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
        rules = replace(rules, discover=options.discover, adjust_for=options.adjust_for)
        filtered_is_flagged = rules.filtered_is_flagged or options.filtered_is_flagged
        rules = replace(rules, review_goal=options.review_threshold)
        return replace(rules, filtered_is_flagged=filtered_is_flagged, prevalence=options.prevalence)

    def _is_fitted(self, name: str) -> bool:
        return name in self.rules.fit_goals and not self.held_out.rows.empty

    def estimates(self) -> list[CostEstimate | str]:
        with Runner(use_cache=not self.options.no_cache) as runner:
            return [
                f"{name}: not measured. {moderator}"
                if isinstance(moderator, Unavailable)
                else estimate(runner, name, moderator, [self.tested, *[self.held_out] * self._is_fitted(name)])
                for name, moderator in self.moderators.items()
            ]

    def on_sample(self, rows: int) -> Self:
        """The same plan for a few of its rows, with the same loaded models."""
        smaller = copy.copy(self)
        smaller.tested = sample_set(self.tested, rows, self.settings.seed)
        return smaller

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
                        held_out[name] = predict(runner, name, moderator, self.held_out)
                except Unavailable as error:
                    if self.settings.strict:
                        raise
                    predictions[name] = str(error)
        done = self._audit(predictions, held_out)
        if not done.judged:
            reasons = (f"{name}: {r.reason}" for name, r in done.results.items() if isinstance(r, NotMeasured))
            raise Unavailable(" ".join(reasons))
        check_reading(done, self.options)
        if sheet := self.options.doubtful_labels:
            done = with_doubts(done, Path(sheet))
        return with_usage(done, self._meters)

    def _audit(self, predictions: Mapping[str, Predictions | str], held_out: Mapping[str, Predictions]) -> Audit:
        if self.tested.categories:
            self.tested = self.tested.without_stored_predictions()
        else:
            check_maps(self.options, self.tested, self.entries, predictions)
        fit_on = {name: [(self.held_out, answers)] for name, answers in held_out.items()}
        return audit(self.tested, predictions, self.rules, held_out=fit_on, paper_tables=True)

    def _predict(self, runner: Runner, name: str, moderator: Moderator) -> Predictions:
        self._meters[name] = []
        predictions = predict(runner, name, moderator, self.tested, self._meters[name])
        entry = self.entries.get(name)
        predictions = with_version(predictions, moderator, entry.spec if entry else None)
        if not entry:
            return predictions
        return with_precision_check(runner, name, entry, self.tested, predictions, self.rules.thresholds.get(name))
