"""What the figures owe to the way that a user's files were read: filters, joins, scales and votes."""

from collections.abc import Iterator

from modaudit.audit.results import FileUnits, Result
from modaudit.reading.reshape.agreement import Agreement
from modaudit.reading.reshape.conditions import RowFilter
from modaudit.reading.reshape.joins import Joined
from modaudit.reading.reshape.votes import CONSENSUS
from modaudit.report.cells import figure_text
from modaudit.sets.scales import Scale, stored_scales
from modaudit.sets.textset import TextSet


def file_notes(text_set: TextSet) -> Iterator[str]:
    about = text_set.about
    if "where" in about:
        yield str(RowFilter(**about["where"]))
    yield from (str(Joined(**join)) for join in about.get("joins", ()) if join["unmatched"] or join["unused"])
    for column, agreement in about.get("agreement", {}).items():
        yield f"{column}: " * (len(about["agreement"]) > 1) + str(Agreement(**agreement))
    for column, scale in stored_scales(text_set).items():
        yield (
            f"“{column}” holds {scale.description}. Charts and stored scores run from 0 to 1, "
            f"where 0.5 stands for {scale.original(0.5):g}."
        )


def file_units_text(units: FileUnits) -> str:
    scale = Scale.parse(units.scale)
    if scale.is_logit:
        return f"logit of {units.threshold:.15g} or more"
    side = "less" if scale.falls else "more"
    return f"score of {units.threshold:.15g} or {side}, from {scale.low:.15g} to {scale.high:.15g}"


def consensus_note(result: Result) -> Iterator[str]:
    if "agreement" in result.set and (parts := result.slices.get(CONSENSUS)):
        figures = (f"{value}, {figure_text(part, 'accuracy')} on {part.n:,} rows" for value, part in parts.items())
        yield f"Accuracy by the annotators' agreement: {'; '.join(figures)}."
