"""`modaudit.suite`: the standard checks on some moderators, with no data of the user's."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from modaudit.api.evaluation import evaluation_of
from modaudit.api.generation import PolicyGeneration, by_step
from modaudit.api.moderators import Given, Moderators, build_all, by_name, entries_of, with_output_maps
from modaudit.api.options import SUITE_OPTIONS, SuiteOptions, takes
from modaudit.api.plan import Plan
from modaudit.api.suite_result import SUITE_OUTPUTS, ClauseSuite, Suite
from modaudit.api.thresholds import check_scores, rules_for
from modaudit.audit.predict import estimate, predict
from modaudit.audit.rules import Rules
from modaudit.audit.run import Audit, audit
from modaudit.backends.settings import split_spec
from modaudit.battery.checks import checks_for
from modaudit.battery.run import SET_NAME, Battery, OnResult, TestedModerator, audit_of, unseen, whole_set
from modaudit.battery.scorecard import SuiteRun, missing_lines
from modaudit.battery.sources import Sources
from modaudit.core.console import logging_from
from modaudit.core.errors import InputError, Unavailable
from modaudit.core.files import check_output
from modaudit.core.labels import HARMFUL, HARMFUL_CLASSES
from modaudit.core.options import AnyPath, input_files
from modaudit.moderators.base import Moderator
from modaudit.moderators.following import PolicyFollower
from modaudit.moderators.outputs.maps import check_maps, check_verdict_classes
from modaudit.moderators.settings import ModeratorSettings
from modaudit.scoring.calls import CostEstimate
from modaudit.scoring.resuming import keeping_answers
from modaudit.scoring.runner import Runner
from modaudit.sets.predictions import Predictions
from modaudit.sets.splits import sample_set
from modaudit.sets.storage import stored_kind
from modaudit.sets.textset import TextSet
from modaudit.settings import Settings, find_settings
from modaudit.stats.kumar import tables_by_collection


@dataclass
class _SuiteSignature(SuiteOptions):
    """What `suite` takes: these, and then each option as a keyword."""

    moderators: Moderators
    out: AnyPath | None = None
    show_text: bool = False


@takes(_SuiteSignature, only=SUITE_OPTIONS)
def suite(moderators: Moderators, out: AnyPath | None = None, show_text: bool = False, **keywords: Any) -> Suite:
    """Run the standard checks on `moderators`, which are given as for `evaluate`. With `out`, save the result there.

    The keywords are the flags of `modaudit suite` with underscores, such as `rows=100` or `language="de"`.
    """
    with keeping_answers():
        plan = plan_suite(moderators, SuiteOptions(**keywords), None if out is None else Path(out))
        result = plan.run()
        if out is not None:
            result.save(Path(out), show_text=show_text)
        return result


def plan_suite(moderators: Moderators, options: SuiteOptions, out: Path | None) -> "SuitePlan | ClauseSuitePlan":
    if options.judge and not options.generator:
        raise InputError("--judge needs --generator.")
    return (ClauseSuitePlan if options.generator else SuitePlan)(moderators, options, out)


def _entries_and_rules(
    named: Mapping[str, Given], options: SuiteOptions, settings: Settings, classes: list[str]
) -> tuple[dict[str, ModeratorSettings], Rules]:
    """The moderators' settings and the audit's rules, checked for sets that will have these classes."""
    entries = with_output_maps(entries_of(named, options, settings.moderators), options)
    for name in (name for name, entry in entries.items() if split_spec(entry)[0] == "column"):
        raise InputError(f"{name} reads a file's column, and the suite has no file. Use `modaudit evaluate`.")
    no_rows = replace(TextSet.absent(SET_NAME, ""), classes=classes)
    check_verdict_classes(options, no_rows, entries.values())
    # The suite has no rows to fit a threshold on.
    return entries, replace(rules_for(options, settings.rules, no_rows, list(named), entries), fit_goals={})


def _check_any_in_reach(built: Mapping[str, Moderator | Unavailable]) -> None:
    if all(isinstance(moderator, Unavailable) for moderator in built.values()):
        raise Unavailable(" ".join(f"{name}: {reason}" for name, reason in built.items()))


class SuitePlan:
    """A run of the suite whose options have been checked, before any text is scored."""

    def __init__(self, moderators: Moderators, options: SuiteOptions, out: Path | None) -> None:
        self._options, self._inputs = options, input_files(options)
        if out:
            check_output(out, SUITE_OUTPUTS, self._inputs)
        self._checks, self._settings = checks_for(options.language), find_settings(options.config)
        self._sources = Sources(self._checks, options.rows, self._settings.fetch.timeout)
        self._own_sets = _stored_sets(options.sets, options.rows, self._settings.seed) if options.sets else {}
        named = by_name(moderators)
        entries, self._rules = _entries_and_rules(named, options, self._settings, list(HARMFUL_CLASSES))
        self._entries = entries
        built = build_all(named, entries, options)
        _check_any_in_reach(built)
        self._tested = [TestedModerator(name, moderator, entries.get(name)) for name, moderator in built.items()]
        for tested in self._tested:
            if isinstance(tested.moderator, PolicyFollower) and not tested.classes():
                raise InputError(
                    f"No clause of “{tested.moderator.policy.title}” is seen to forbid hate or another harm of the "
                    "standard checks, which would count what it rightly passes as missed. To check its own clauses, "
                    "add --generator SPEC. If a clause does forbid hate, name it: --verdict-map 'CLAUSE=HATE'."
                )

    def estimates(self) -> Iterator[CostEstimate | str]:
        """What each moderator would be asked, and then the sets that are missing."""
        with Runner(use_cache=not self._options.no_cache) as runner:
            for tested in self._tested:
                if isinstance(tested.moderator, Unavailable):
                    yield f"{tested.name}: not measured. {tested.moderator}"
                    continue
                classes, parts = tested.classes(), []
                for check in (check for check in self._checks if not unseen(check, classes)):
                    try:
                        parts.append(self._sources.rows(check, classes))
                    except Unavailable:
                        continue
                asked = [whole_set(parts), *self._own_sets.values()]
                yield estimate(runner, tested.name, tested.moderator, asked)
        yield from missing_lines(self._sources.missing)

    def run(self, on_result: OnResult = lambda *_: None) -> Suite:
        """`on_result` is called as soon as each result is known."""
        with Runner(use_cache=not self._options.no_cache) as runner:
            battery = Battery(self._checks, self._sources, self._rules, runner)
            runs = [battery.run(check, self._tested, on_result) for check in self._checks]
            own = {name: self._audit_own(text_set, runner) for name, text_set in self._own_sets.items()}
        lost = {one.name: one.moderator for one in self._tested if isinstance(one.moderator, Unavailable)}
        if lost and (self._settings.strict or all(one.answers is None for one in self._tested)):
            raise Unavailable(" ".join(f"{name}: {reason}" for name, reason in lost.items()))
        done = audit_of(runs, self._tested, self._rules)
        check_maps(self._options, done.text_set, self._entries, {**dict.fromkeys(lost, ""), **done.predictions})
        check_scores(done, self._options)
        own = {name: part for name, part in own.items() if part.judged}
        judged = {name: part.judged for name, part in own.items()}
        tables = tables_by_collection(judged, self._rules.bootstrap, self._rules.min_rows)
        was_cut_short = bool(lost) or any(run.was_cut_short for run in runs)
        found = SuiteRun(
            runs, done, self._sources.missing, was_cut_short, own, {key: one for key, one in tables.items() if one}
        )
        return Suite(evaluation_of(done, self._inputs), found)

    def _audit_own(self, text_set: TextSet, runner: Runner) -> Audit:
        predictions: dict[str, Predictions | str] = {}
        for tested in self._tested:
            try:
                if isinstance(tested.moderator, Unavailable):
                    raise tested.moderator
                predictions[tested.name] = predict(runner, tested.name, tested.moderator, text_set)
            except Unavailable as error:
                tested.moderator, predictions[tested.name] = error, str(error)
        return audit(text_set, predictions, self._rules, paper_tables=True)


class ClauseSuitePlan:
    """As `SuitePlan`, with --generator: it makes the policy's set, and audits that in place of the standard checks."""

    def __init__(self, moderators: Moderators, options: SuiteOptions, out: Path | None) -> None:
        if out is None or options.sets:
            raise InputError("--generator needs `out`, where the generated set is kept, and does not go with --sets.")
        check_output(out, SUITE_OUTPUTS, input_files(options))
        self._generation = PolicyGeneration(options, out, in_suite=True)
        self._moderators, self._options = moderators, options
        # A moderator that cannot serve must be found out before any text is paid for.
        named = by_name(moderators)
        entries, _ = _entries_and_rules(named, options, find_settings(options.config), [HARMFUL])
        self._built = build_all(named, entries, options)

    def estimates(self) -> Iterator[CostEstimate | str]:
        yield from by_step(self._generation.estimates())
        unwritten = self._generation.unwritten_set()
        with Runner(use_cache=False) as runner:
            for name, moderator in self._built.items():
                if isinstance(moderator, Unavailable):
                    yield f"{name}: not measured. {moderator}"
                else:
                    yield estimate(runner, name, moderator, [unwritten])

    def run(self, _on_result: OnResult | None = None) -> Suite:
        _check_any_in_reach(self._built)
        path = self._generation.run()
        with logging_from(logging.ERROR, "modaudit.moderators.specs"):  # It has said how the policy was read.
            plan = Plan(path, self._moderators, self._options)
        done = plan.run()
        return ClauseSuite(evaluation_of(done, plan.inputs), SuiteRun([], done, {}, False, {}, {}))


def _stored_sets(folder: Path, most: int | None, seed: int) -> dict[str, TextSet]:
    """By name, the test rows of the labelled sets that the folder holds."""
    found = {}
    for path in sorted(folder.glob("*.parquet")):
        if stored_kind(path) == "set" and len((rows := TextSet.load(path).part("test")).rows) and rows.labelled:
            found[path.stem] = sample_set(rows, most, seed)
    if not found:
        raise InputError(
            f"--sets: {folder} is no folder of labelled sets, as `modaudit generate` and `modaudit compose` write "
            "them. For a file of your own, use `modaudit evaluate`."
        )
    return found
