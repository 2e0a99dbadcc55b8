"""Run the suites, build Data Docs, and say what failed by how much."""

import html
import logging
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from modaudit.core.errors import ExpectationFailed, InputError
from modaudit.core.files import read_json
from modaudit.sets.expectations import (
    FAULTS,
    Check,
    distribution_checks,
    general_expectations,
    tested_texts,
    validation_view,
)
from modaudit.sets.textset import TextSet

log = logging.getLogger(__name__)

_NOTES_SHOWN = 4

# Read at import. Telemetry would otherwise be sent, and would time out offline.
os.environ["GX_ANALYTICS_ENABLED"] = "false"


def validate_sets(text_sets: Sequence[TextSet], others: Sequence[TextSet], suites: Path, docs: Path) -> None:
    """Run each set's suite, build Data Docs, and raise if any failed. `others` count for leaks and as seeds."""
    import great_expectations as gx

    present = [text_set for text_set in text_sets if len(text_set.rows)]
    emptied = [text_set for text_set in text_sets if text_set.rows.empty and text_set.census.get("cells")]
    failures = [f"{text_set.name}: It has lost all of its rows." for text_set in emptied]
    tested = tested_texts([*text_sets, *others])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        context = gx.get_context(project_config=_configuration(docs), mode="ephemeral")
        frames = context.data_sources.add_pandas("sets")
        for text_set in present:
            name, checks = text_set.name, distribution_checks(text_set, others)
            if not text_set.census:
                log.warning("%s has no census, so its counts are NOT CHECKED. Make the set again.", name)
            batches = frames.add_dataframe_asset(name).add_batch_definition_whole_dataframe(name)
            suite = context.suites.add(_load_suite(suites / f"{name}.json", text_set, checks))
            check = context.validation_definitions.add(gx.ValidationDefinition(name=name, data=batches, suite=suite))
            view = validation_view(text_set, tested, checks)
            outcome = check.run(batch_parameters={"dataframe": view}, result_format="BASIC")
            failures += [f"{name}: {_explain(result)}" for result in outcome.results if not result.success]
        context.build_data_docs()
    if failures:
        listed = "".join(f"\n  {failure}" for failure in failures)
        raise ExpectationFailed(f"Expectations failed:{listed}\nData Docs: {docs / 'index.html'}")


def _configuration(docs: Path) -> Any:
    from great_expectations.data_context.types import base

    site = {
        "class_name": "SiteBuilder",
        "show_how_to_buttons": False,
        "store_backend": {"class_name": "TupleFilesystemStoreBackend", "base_directory": str(docs.resolve())},
        "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
    }
    return base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        data_docs_sites={"docs": site},
        progress_bars=base.ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )


def _load_suite(path: Path, text_set: TextSet, checks: Sequence[Check]) -> Any:
    """The checks, after the set's own suite or else the general expectations."""
    import great_expectations as gx
    from great_expectations.exceptions import GreatExpectationsError
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    try:
        entries = read_json(path)["expectations"] if path.is_file() else general_expectations(text_set)
        entries = [*entries, *(check.expectation for check in checks)]
        # Built one by one, since a suite that is given plain entries skips those that it cannot read.
        expectations = [ExpectationConfiguration(**entry).to_domain_obj() for entry in entries]
        return gx.ExpectationSuite(name=text_set.name, expectations=expectations)
    except (GreatExpectationsError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path} is not a valid suite: {error}") from error


def _explain(outcome: Any) -> str:
    config, result = outcome.expectation_config, outcome.result
    what = f"{config.description or config.kwargs.get('column', '')} ({config.type})"
    observed = result.get("observed_value")
    if config.kwargs.get("column", "").startswith(FAULTS) and (notes := result.get("partial_unexpected_list")):
        return f"{what}: {html.unescape('; '.join(notes[:_NOTES_SHOWN]))}{'; and more' * (len(notes) > _NOTES_SHOWN)}."
    if "unexpected_count" in result:
        return f"{what}: {result['unexpected_count']} of {result['element_count']} rows break it."
    if "column_set" in config.kwargs:
        return f"{what}: missing {', '.join(sorted(set(config.kwargs['column_set']) - set(observed or ())))}."
    low, high = config.kwargs.get("min_value"), config.kwargs.get("max_value")
    if observed is None or (low is None and high is None):
        return f"{what}: observed {observed}." if observed else f"{what}: it could not be computed."
    if low is not None and observed < low:
        return f"{what} is {observed:.6g}, which is {low - observed:.6g} below the least allowed, {low:g}."
    return f"{what} is {observed:.6g}, which is {observed - high:.6g} above the most allowed, {high:g}."
