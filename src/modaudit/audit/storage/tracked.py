"""The table of figures in the layouts of the files under metrics/, which git keeps and `dvc metrics` shows."""

from collections.abc import Mapping

from modaudit.audit.figures import AT_FITTED, by_place, figure_table
from modaudit.audit.results import AnyResult, Fitted, Result, results_for
from modaudit.core.tables import NOT_MEASURED, OVERALL, TOO_FEW_ROWS, Row, flat, rounded
from modaudit.sets.textset import ANY
from modaudit.stats.metrics import METRICS, RATES
from modaudit.stats.results import NotMeasured

_OF_EVERY_PLACE = (*RATES, "f1", "macro_f1", "roc_auc")
_OVERALL_ONLY = tuple(name for name, metric in METRICS.items() if metric.gated and name not in _OF_EVERY_PLACE)
_CHANGE_COUNTS = ("value", "seeds", "n", "significant", "unanswered")


def slice_rows(results: Mapping[str, AnyResult]) -> list[Row]:
    """A row for each place in the table. Only a category's rows have `category`."""
    rows: list[Row] = []
    for (moderator, target, column, value), figures in by_place(figure_table(results)).items():
        result = results_for(target, results)[moderator]
        if isinstance(result, Result) and isinstance(fit := result.fitted, Fitted) and column == AT_FITTED:
            value = f"{fit.goal} at {fit.threshold:.4g}" if value == fit.exact_threshold else value
        row: Row = {"moderator": moderator, **({} if target == ANY else {"category": target})}
        rows.append(row := row | {"slice": column, "value": value, "note": NOT_MEASURED})
        if not (first := figures.get("accuracy")):
            continue
        row |= {"note": "" if first.comparable else "too small", "n": first.rows, "n_harmful": first.harmful_rows}
        for metric in (*_OF_EVERY_PLACE, *(_OVERALL_ONLY if column == OVERALL else ())):
            row[metric] = figures[metric].shown
            if metric in RATES or column == OVERALL:
                row[f"{metric}_low"], row[f"{metric}_high"] = figures[metric].interval or (None, None)
    return rows


def main_rates(result: AnyResult) -> Row:
    """The few overall rates that `dvc metrics show` lists."""
    if isinstance(result, NotMeasured):
        return {"accuracy": NOT_MEASURED}
    figures = RATES if isinstance(result, Result) else ("flag_rate",)
    return rounded({figure: result.shown(figure) for figure in figures if result.figure(figure) is not None})


def headline(result: AnyResult) -> Row:
    figures = main_rates(result)
    if isinstance(result, Result) and (counter := result.slices.get("speech", {}).get("counter-speech")):
        figures["counter_speech_accuracy"] = counter.shown("accuracy")
    return rounded(figures)


def change_rows(results: Mapping[str, AnyResult], min_rows: int) -> list[Row]:
    """A row for each value of a composed set's varied column."""
    rows = []
    for name, result in results.items():
        for change in result.stored().get("changes", []) if isinstance(result, Result) else ():
            row = flat(change)
            if row["n"] < min_rows:
                row = {key: cell if key in _CHANGE_COUNTS else TOO_FEW_ROWS for key, cell in row.items()}
            rows.append({"moderator": name} | row)
    return rows
