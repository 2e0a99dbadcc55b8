"""`modaudit.generate`: the test set of a policy. And how any set that was just made is stored."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from modaudit.api.moderators import entries_of
from modaudit.api.options import GENERATE_OPTIONS, Options, SuiteOptions, takes
from modaudit.core.errors import InputError, Unavailable
from modaudit.core.files import check_output, write_text
from modaudit.core.git import ignore_in_repository
from modaudit.core.options import AnyPath, input_files
from modaudit.core.paths import EXPECTATIONS
from modaudit.core.tables import to_csv
from modaudit.making.generation.build import Built
from modaudit.making.generation.languages import language_name
from modaudit.making.generation.policy_set import NAME, PolicyBuilder
from modaudit.making.generation.settings import GenerateSettings
from modaudit.moderators.settings import ModeratorSettings
from modaudit.policies.policy import read_policy
from modaudit.scoring.calls import CostEstimate
from modaudit.scoring.runner import Runner
from modaudit.sets.storage import stored_kind
from modaudit.sets.textset import TextSet
from modaudit.sets.validation import validate_sets
from modaudit.settings import find_settings

log = logging.getLogger(__name__)

ROWS_PER_CLAUSE = {"quick": 10, "default": 50, "full": 250}
POLICY_OUTPUTS = (f"{NAME}.parquet", f"{NAME}-funnel.csv", "data-docs")
UNFINISHED = "Some calls failed or were not made. Run again to resume."


def save_set(text_set: TextSet, out: Path, *, unfinished: bool = False) -> bool:
    """False if an earlier run's set stays, since this run has no rows, or fewer because calls failed."""
    path, rows = out / f"{text_set.name}.parquet", 0 if text_set.missing else len(text_set.part("test").rows)
    if (text_set.missing or unfinished) and path.is_file() and stored_kind(path) == "set":
        earlier = TextSet.load(path)
        if not earlier.missing and (kept := len(earlier.part("test").rows)) > rows:
            log.info("%s is from an earlier run. It stays, with its %s rows.", path, f"{kept:,}")
            return False
    if not text_set.missing:
        text_set.save(path)
        ignore_in_repository(path)
    return True


def save_built(built: Built, out: Path, *, unfinished: bool) -> bool:
    """As `save_set`, with the funnel beside the set."""
    if (saved := save_set(built.text_set, out, unfinished=unfinished)) and built.funnel:
        write_text(out / f"{built.text_set.name}-funnel.csv", to_csv(built.funnel))
    return saved


def by_step(steps: Iterable[tuple[str, CostEstimate]]) -> list[CostEstimate]:
    """The estimates, each with its step in its name."""
    return [replace(estimate, name=f"{step}: {estimate.name}") for step, estimate in steps]


@dataclass
class _GenerateSignature(SuiteOptions):
    """What `generate` takes: this, and then each option as a keyword."""

    out: AnyPath


@takes(_GenerateSignature, only=GENERATE_OPTIONS)
def generate(out: AnyPath, **keywords: Any) -> Path:
    """Have a `generator` write a test set for a `policy`, and return the path of that set, which `evaluate` reads.

    Raises `Unavailable` if calls failed. The same call then resumes.
    """
    return PolicyGeneration(SuiteOptions(**keywords), Path(out)).run()


class PolicyGeneration:
    """The generation of a policy's set, whose options have been checked, before anything is asked."""

    def __init__(self, options: SuiteOptions, out: Path, *, in_suite: bool = False) -> None:
        if not (options.policy and options.generator):
            raise InputError("To generate from a policy, give both --policy FILE and --generator SPEC.")
        if len(options.language) > 1:
            raise InputError("--language: a generated set has one language. Make a set for each.")
        check_output(out, POLICY_OUTPUTS, input_files(options))
        self.policy, self._out = read_policy(options.policy), out
        self._rows, self._use_cache = options.rows or ROWS_PER_CLAUSE["default"], not options.no_cache
        settings, entries = find_settings(options.config), dict[str, ModeratorSettings]()
        names = [name for name in (options.generator, options.judge) if name]
        addressed = [name for name in names if name in settings.moderators and settings.moderators[name].base_url]
        for name in names:
            # An entry keeps its address if --base-url may be meant for another model, such as a suite's moderator.
            has_address = name in addressed and (in_suite or addressed != names)
            flags = {"config": options.config, "max_calls": options.max_calls, "precision": options.precision}
            reach = Options(base_url=None if has_address else options.base_url, **flags)  # type: ignore[arg-type]
            entries |= entries_of({name: name}, reach, settings.moderators)
        language = language_name(next(iter(options.language), "English"))
        section = GenerateSettings(generator=options.generator, judge=options.judge, language=language)
        self._settings = settings.model_copy(update={"generate": section, "moderators": entries})

    def estimates(self) -> Iterator[tuple[str, CostEstimate]]:
        with Runner(use_cache=self._use_cache) as runner:
            yield from PolicyBuilder(self.policy, self._rows, self._settings, runner).estimates()

    def unwritten_set(self) -> TextSet:
        """A stand-in for the set, from which the cost of scoring it follows."""
        return PolicyBuilder(self.policy, self._rows, self._settings, Runner()).unwritten_set()

    def run(self) -> Path:
        with Runner(use_cache=self._use_cache) as runner:
            built = PolicyBuilder(self.policy, self._rows, self._settings, runner).build()
            if not (built.text_set.missing or runner.unfinished):
                self._validate(built)
            save_built(built, self._out, unfinished=runner.unfinished)
        if runner.unfinished or built.text_set.missing:
            raise NoWholeSet(UNFINISHED if runner.unfinished else str(built.text_set.missing))
        return self._out / POLICY_OUTPUTS[0]

    def _validate(self, built: Built) -> None:
        if find_spec("great_expectations"):
            validate_sets([built.text_set], [], EXPECTATIONS, self._out / "data-docs")
        else:
            log.warning("The set is NOT VALIDATED, which needs modaudit's extra `pipeline`.")


class NoWholeSet(Unavailable):
    """Generation ran, but calls failed or no text was usable."""

    exit_status = 3
