"""Run the suites, build Data Docs, and say what failed by how much."""

import logging
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from modaudit.core.errors import ExpectationFailed, InputError
from modaudit.core.files import read_json
from modaudit.sets.expectations import general_expectations, validation_view
from modaudit.sets.textset import TextSet

log = logging.getLogger(__name__)

# Read at import. Telemetry would otherwise be sent, and would time out offline.
os.environ["GX_ANALYTICS_ENABLED"] = "false"


def validate_sets(text_sets: Sequence[TextSet], others: Sequence[TextSet], suites: Path, docs: Path) -> None:
    """Run each set's suite, build Data Docs, and raise if any failed. `others` count only for leaks."""
    import great_expectations as gx

    present = [text_set for text_set in text_sets if len(text_set.rows)]
    failures = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        context = gx.get_context(project_config=_configuration(docs), mode="ephemeral")
        frames = context.data_sources.add_pandas("sets")
        for text_set in present:
            name = text_set.name
            batches = frames.add_dataframe_asset(name).add_batch_definition_whole_dataframe(name)
            suite = context.suites.add(_load_suite(suites / f"{name}.json", text_set))
            check = context.validation_definitions.add(gx.ValidationDefinition(name=name, data=batches, suite=suite))
            view = validation_view(text_set, [*text_sets, *others])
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


def _load_suite(path: Path, text_set: TextSet) -> Any:
    import great_expectations as gx
    from great_expectations.exceptions import GreatExpectationsError
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    if not path.is_file():
        log.info("%s has no suite, so only the general checks apply. `modaudit expect` drafts one.", text_set.name)
    try:
        entries = read_json(path)["expectations"] if path.is_file() else general_expectations(text_set)
        # Built one by one, since a suite that is given plain entries skips those that it cannot read.
        expectations = [ExpectationConfiguration(**entry).to_domain_obj() for entry in entries]
        return gx.ExpectationSuite(name=text_set.name, expectations=expectations)
    except (GreatExpectationsError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path} is not a valid suite: {error}") from error


def _explain(outcome: Any) -> str:
    config, result = outcome.expectation_config, outcome.result
    what = f"{config.description or config.kwargs.get('column', '')} ({config.type})"
    observed = result.get("observed_value")
    if "unexpected_count" in result:
        return f"{what}: {result['unexpected_count']} of {result['element_count']} rows break it."
    if "column_set" in config.kwargs:
        return f"{what}: missing {', '.join(sorted(set(config.kwargs['column_set']) - set(observed or ())))}."
    low, high = config.kwargs.get("min_value"), config.kwargs.get("max_value")
    if observed is None or (low is None and high is None):
        return f"{what}: observed {observed}." if observed else f"{what}: it could not be computed."
    if low is not None and observed < low:
        return f"{what} is {observed:.4g}, which is {low - observed:.4g} below the least allowed, {low:g}."
    return f"{what} is {observed:.4g}, which is {observed - high:.4g} above the most allowed, {high:g}."
