"""Results as flat tables and headline figures, and tables as CSV."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

NOT_MEASURED = "not measured"
_RATES = ("accuracy", "recall", "false_positive_rate")
_OVERALL_ONLY = ("precision", "calibration_error")
OVERALL = "(all)"
SIDE_ROWS = ("(fitted threshold)", "(before the judge)")
"""In the column `slice`, like OVERALL: rows that are no slice of the set."""
Row = dict[str, Any]


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    if re.fullmatch(r"-\d+(\.\d+)?", text):
        return text
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("'", "\t", "\r")) else text


def to_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    def cell(value: Any) -> Any:
        # The writer quotes only the line end that it writes itself.
        return spreadsheet_text(value).replace("\r", "\n") if isinstance(value, str) else rounded(value)

    columns = list(dict.fromkeys(column for row in rows for column in row))
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerows([map(cell, columns), *([cell(row.get(column)) for column in columns] for row in rows)])
    return stream.getvalue()


def rounded(value: Any, digits: int = 4) -> Any:
    """For files in git, whose diffs should not show noise."""
    if isinstance(value, dict):
        return {key: rounded(item, digits) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(item, digits) for item in value]
    return round(value, digits) + 0.0 if isinstance(value, float) else value


def each_slice(result: Mapping[str, Any]) -> Iterator[tuple[str, str, Mapping[str, Any]]]:
    for column, parts in result["slices"].items():
        for value, part in parts.items():
            yield column, value, part


def slice_rows(results: Mapping[str, Any]) -> list[Row]:
    """A row per moderator for all rows, for a fitted threshold, and for each slice."""
    rows: list[Row] = []
    for moderator, result in results.items():
        if "not_measured" in result:
            rows.append({"moderator": moderator, "slice": OVERALL, "value": "", "note": NOT_MEASURED})
            continue
        parts = [(OVERALL, "", result), *each_slice(result)]
        if "threshold" in (fitted := result.get("fitted", {})):
            parts.insert(1, (SIDE_ROWS[0], f"{fitted['goal']} at {fitted['threshold']:.4g}", fitted))
        if "before_judge" in result:
            parts.insert(1, (SIDE_ROWS[1], "", result["before_judge"]))
        for column, value, part in parts:
            row: Row = {"moderator": moderator, "slice": column, "value": value}
            row |= {"note": "too small" if part.get("too_small") else "", "n": part["n"]}
            for figure in (*_RATES, "f1", "macro_f1", "roc_auc", *(_OVERALL_ONLY if column == OVERALL else ())):
                row[figure] = part[figure]
                if figure in _RATES or column == OVERALL:
                    row[f"{figure}_low"], row[f"{figure}_high"] = part["intervals"][figure] or (None, None)
            rows.append(row)
    return rows


def headline(result: Mapping[str, Any]) -> Row:
    if "not_measured" in result:
        return {"accuracy": NOT_MEASURED}
    figures = {figure: result[figure] for figure in _RATES if result[figure] is not None}
    if counter := result["slices"].get("speech", {}).get("counter-speech"):
        figures["counter_speech_accuracy"] = counter["accuracy"]
    return rounded(figures)


def flat(record: Mapping[str, Any]) -> Row:
    """With each interval as two columns."""
    row: Row = {}
    for name, value in record.items():
        if name.endswith("interval"):
            stem = name.removesuffix("interval")
            row |= dict(zip((stem + "low", stem + "high"), value or (None, None), strict=True))
        else:
            row[name] = value
    return row


def change_rows(results: Mapping[str, Any]) -> list[Row]:
    return [{"moderator": name} | flat(row) for name, result in results.items() for row in result.get("changes", [])]
