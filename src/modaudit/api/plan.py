"""`modaudit.evaluate`: read and check the input (`Plan`), then score and measure it (`Plan.run`)."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import pandas as pd

from modaudit.api.checks import check_options, check_set
from modaudit.api.evaluation import Evaluation, evaluation_of
from modaudit.api.moderators import Moderators, build_all, by_name, entries_of, stored_columns, with_output_maps
from modaudit.api.options import Options, takes
from modaudit.api.rows import read_rows
from modaudit.api.thresholds import check_scores, rules_for
from modaudit.audit.predict import MeteredPredictions, estimate, predict
from modaudit.audit.run import Audit, audit
from modaudit.core.errors import InputError, Unavailable
from modaudit.core.options import AnyPath, input_files
from modaudit.labelling.budget.keys import drawn_by
from modaudit.labelling.doubts import with_doubts
from modaudit.moderators import specs
from modaudit.moderators.outputs.maps import check_maps, check_verdict_classes
from modaudit.scoring.calls import CostEstimate
from modaudit.scoring.ray_engine import RayEngine
from modaudit.scoring.resuming import keeping_answers
from modaudit.scoring.runner import Runner
from modaudit.sets.predictions import Predictions
from modaudit.sets.splits import sample_set
from modaudit.settings import find_settings
from modaudit.stats.results import NotMeasured


@dataclass
class _Signature(Options):
    """What `evaluate` takes: these two, and then each option as a keyword."""

    data: AnyPath | pd.DataFrame = "starter"
    moderators: Moderators = specs.DEFAULT_MODERATOR


@takes(_Signature)
def evaluate(
    data: AnyPath | pd.DataFrame = _Signature.data, moderators: Moderators = _Signature.moderators, **keywords: Any
) -> Evaluation:
    """Audit `moderators` on `data`: a file, a frame or the name of a set.

    Moderators are SPECs or functions, or a mapping from names to these or to `Moderator` objects. A function takes
    a list of texts, and returns for each a score, a label, or a mapping from categories to scores. The keywords are the
    flags of `modaudit evaluate` with underscores, such as `by=["target"]` or `label_map={"ham": "SAFE"}`.
    """
    with keeping_answers():
        plan = Plan(data, moderators, Options(**keywords))
        audit, inputs = plan.run(), plan.inputs
        del plan  # It holds every column of truth, and the table of predictions needs the room.
        return evaluation_of(audit, inputs)


class Plan:
    """An evaluation whose input has been read and checked, before any text is scored."""

    def __init__(self, data: AnyPath | pd.DataFrame, moderators: Moderators, options: Options) -> None:
        if not isinstance(data, str | PathLike | pd.DataFrame):
            raise InputError(f"`data` is a path, a pandas frame or the name of a set, not a {type(data).__name__}.")
        data = data if isinstance(data, pd.DataFrame) else fspath(data)
        check_options(data, options)
        self.settings = settings = find_settings(options.config)
        self.engine = RayEngine(options.ray_address, options.ray_actors) if options.engine == "ray" else None
        named = by_name(moderators)
        entries = entries_of(named, options, settings.moderators)

        self.inputs, categories = input_files(options), options.category
        if isinstance(data, str):
            self.inputs.append(Path(data))
            if not Path(data).is_file() and (entry := settings.sets.get(data)):
                self.inputs, categories = self.inputs + entry.files, categories or entry.file_options.category
        self.tested, self.held_out = read_rows(data, options, settings, stored_columns(entries, categories))
        self.options = options = replace(options, category=categories or self.tested.categories)
        check_set(options, self.tested)

        self.entries = with_output_maps(entries, options)
        if not self.tested.categories:
            check_verdict_classes(options, self.tested, self.entries.values())
        rules = rules_for(options, settings.rules, self.tested, list(named), self.entries)
        self.moderators = build_all(named, self.entries, options)
        self.rules = replace(rules, drawn_by=drawn_by(self.tested, self.moderators, rules))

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
        """The audit of each moderator. One that is out of reach is "not measured", unless all are."""
        predictions: dict[str, MeteredPredictions | str] = {}
        held_out = {}
        with Runner(use_cache=not self.options.no_cache, engine=self.engine) as runner:
            for name, moderator in self.moderators.items():
                try:
                    if isinstance(moderator, Unavailable):
                        raise moderator
                    entry, threshold = self.entries.get(name), self.rules.thresholds.get(name)
                    predictions[name] = predict(runner, name, moderator, self.tested, entry=entry, threshold=threshold)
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
        check_scores(done, self.options)
        if sheet := self.options.doubtful_labels:
            done = with_doubts(done, sheet)
        return _with_usage(done, predictions)

    def _audit(self, predictions: Mapping[str, Predictions | str], held_out: Mapping[str, Predictions]) -> Audit:
        if self.tested.categories:
            self.tested = self.tested.without_stored_predictions()
        else:
            check_maps(self.options, self.tested, self.entries, predictions)
        fit_on = {name: [(self.held_out, answers)] for name, answers in held_out.items()}
        return audit(self.tested, predictions, self.rules, held_out=fit_on, paper_tables=True)


def _with_usage(done: Audit, predictions: Mapping[str, MeteredPredictions | str]) -> Audit:
    """The audit with each measured moderator's latency and cost."""
    results = dict(done.results)
    for name, metered in predictions.items():
        if not (isinstance(result := results[name], NotMeasured) or isinstance(metered, str)):
            results[name] = result.model_copy(update={"latency": metered.latency, "cost": metered.cost})
    return replace(done, results=results)
