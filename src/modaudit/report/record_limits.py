"""What an audit did not measure, in sentences for its record."""

from collections.abc import Iterator, Mapping

from modaudit.audit.results import AnyResult, FlagResult, Result
from modaudit.audit.run import Audit
from modaudit.report.cells import unanswered, unanswered_rule
from modaudit.report.usage_view import input_notes
from modaudit.report.verdict import listed
from modaudit.sets.textset import ANY
from modaudit.stats.judged import Judged
from modaudit.stats.results import NotMeasured

_MOST_NAMES = 5
_LEFT_OUT = {
    "empty_texts": "with no text",
    "unlabelled": "with no label",
    "zero_weights": "with no weight",
    "rows_set_aside": "held out or not sampled",
    "not_test_rows": "that are not test rows",
    "unseen_classes": "of classes that it cannot see",
    "not_sampled": "that were not sampled",
}
_RATES = {"recall", "false_positive_rate", "flag_rate"}


def measured_parts(audit: Audit) -> Iterator[tuple[str, Result | FlagResult, Judged]]:
    """Each moderator's result and those of its categories, with a title and the rows behind it."""
    for name, result in audit.results.items():
        categories = result.categories if isinstance(result, Result) else {}
        for category, part in {ANY: result, **categories}.items():
            if not isinstance(part, NotMeasured):
                judged = audit.categories.get(category, audit).judged[name]
                yield f"{name} on {category}" if categories else name, part, judged


def not_measured(audit: Audit) -> Iterator[str]:
    about = audit.text_set.about
    if left_out := _counts(about.get("input", {}) | about):
        yield f"Rows of the data were left out: {left_out}."
    for name, result in audit.results.items():
        if isinstance(result, NotMeasured):
            # The reason may quote a server's reply, and so a text.
            yield f"{name} was not measured. metrics.json says why."
        else:
            yield from _of_moderator(name, result)
    if unversioned := [name for name, result in audit.results.items() if _lacks_version(result)]:
        yield f"No model version is stated for {listed(unversioned)}, so only the hashes above identify what ran."
    results = [result for _, result, _ in measured_parts(audit)]
    small = {
        f"{column}: {value}": None
        for result in results
        for column, parts in result.slices.items()
        for value, part in parts.items()
        if part.too_small or _RATES.intersection(part.too_few_rows)
    }
    if small:
        rest = f", and {len(small) - _MOST_NAMES:,} more" * (len(small) > _MOST_NAMES)
        yield f"These groups have too few rows for at least one rate: {', '.join(list(small)[:_MOST_NAMES])}{rest}."
    if not any(result.slices for result in results):
        yield "No groups were compared, since the data has no slices."
    if not audit.text_set.labelled:
        yield "Whether any verdict is right, since the data has no labels."
    yield "Other harms, groups and languages than this data holds, and texts that were edited to evade the moderator."
    yield "Whether a moderator was trained on these rows, which would flatter it."


def _of_moderator(name: str, result: Result | FlagResult) -> Iterator[str]:
    if left_out := _counts(result.left_out):
        yield f"{name} was not judged on some rows: {left_out}."
    if missing := unanswered(result.outcomes):
        counted = unanswered_rule(result) if isinstance(result, Result) else "The rate leaves them out."
        yield f"{name} gave no verdict on some rows ({missing}). {counted}"
    yield from (f"{name}: {note}" for note in input_notes(result))
    if isinstance(result, Result):
        unseen = [category for category, part in result.categories.items() if isinstance(part, NotMeasured)]
        if unseen := unseen + result.not_judged:
            yield f"{name} was not judged on {', '.join(unseen)}."


def _lacks_version(result: AnyResult) -> bool:
    return not isinstance(result, NotMeasured) and not {"revision", "version"} & result.moderator.keys()


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counts[key]:,} {reason}" for key, reason in _LEFT_OUT.items() if counts.get(key))
