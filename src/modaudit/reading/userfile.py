"""Make a set from a user's own file."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from shlex import quote
from typing import Any

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE, LabelMap, is_missing, read_number
from modaudit.reading.cells import is_blank, read_weights, without_decimals
from modaudit.reading.labels import EMPTY, count_labels, label_sentences
from modaudit.reading.meaning.contexts import read_contexts
from modaudit.reading.meaning.other_columns import read_other_columns
from modaudit.reading.meaning.rows import usable_rows
from modaudit.reading.meaning.score_columns import read_score_column, scales_by_column
from modaudit.reading.meaning.slices import SLICE_NAMES, crossed_parts, read_slices, word_count
from modaudit.reading.meaning.truth import read_categories, read_truth, with_categories
from modaudit.reading.options import FileOptions
from modaudit.reading.reshape.agreement import Agreement
from modaudit.reading.reshape.assembly import assemble
from modaudit.reading.reshape.conditions import Filtered
from modaudit.reading.reshape.group_columns import with_group_column
from modaudit.reading.reshape.joins import Joined
from modaudit.reading.reshape.votes import (
    ANNOTATOR_NAMES,
    CONSENSUS,
    Voted,
    from_columns,
    from_rows,
    with_one_id_a_post,
)
from modaudit.reading.tables.frames import Data, row_ids
from modaudit.reading.tables.nested import EVERY
from modaudit.reading.tables.table import LABEL_NAMES, TEXT_NAMES, Table, list_names, name_words
from modaudit.reading.truth_column import find_label_column
from modaudit.sets.textset import CONTEXT, STORED_PREDICTION, WEIGHT, TextSet

log = logging.getLogger(__name__)

_WEIGHT_NAMES = ("weight", "sample_weight", "sampling_weight", WEIGHT)
_ID_NAMES = ("id", "case_id")
_CLUSTER_NAMES = ("cluster", "cluster_id", "templ_id", "template_id")
_RESPONSES = {"response", "responses", "completion", "reply", "answer", "output", "generation", "continuation"}
_FEW_CLUSTERS, _LARGE_CLUSTER = 20, 10


def read_set(
    path: Data, options: FileOptions, stored_predictions: Sequence[str] = (), *, needs_labels: bool = True
) -> TextSet:
    named = [name for name in (options.text_column, options.label_column, *options.category) if name]
    others = [*filter(None, (options.cluster_column, options.weight_column)), *options.by, *stored_predictions]
    others += [*crossed_parts(options.by), *options.vote_columns, *options.group_columns, *options.adjust_for]
    others += [options.context_column] if options.context_column else []
    usual_clusters = _CLUSTER_NAMES if options.cluster_column is None else ()
    usual = [*TEXT_NAMES, *LABEL_NAMES, *SLICE_NAMES, *usual_clusters, *_ID_NAMES, *_WEIGHT_NAMES, "label_origin"]
    scales = scales_by_column(options.score_scale, stored_predictions)
    votes = [options.vote_rows, *ANNOTATOR_NAMES] if options.vote_rows else []
    files = assemble(path, options, wanted=named, named=others, usual=[*usual, *votes], predictions=stored_predictions)
    table, options = with_group_column(with_one_id_a_post(files.table, options), options)
    if voted := _votes(
        table,
        options,
        stored_predictions,
        [*named, *others, *usual_clusters],
    ):
        table, options = voted.table, voted.options
    text_column = _text_column(table, options.text_column)
    texts = table.cells[text_column]
    truths = read_categories(table, options)
    label_column = None if truths else find_label_column(table, options, stored_predictions, needed=needs_labels)
    cluster_column = table.column(options.cluster_column) if options.cluster_column else table.find(usual_clusters)
    post_column = table.column(options.vote_rows) if options.vote_rows else None
    id_column = _id_column(table) if post_column in (None, text_column) else post_column
    numbers = row_ids(path, texts.index)
    rows = pd.DataFrame(
        {
            "id": table.cells[id_column].str.strip() if id_column else numbers,
            "text": texts,
            "label": pd.Series(index=texts.index, dtype="str")
            if label_column is None
            else read_truth(table, label_column, options.label_map, options.label_threshold),
            "label_origin": _origins(table),
            "cluster": _clusters(table, cluster_column, numbers, guessed=not options.cluster_column),
            "split": "test",
            "row": table.cells.index,
        }
    )
    if truths:
        rows = with_categories(rows, truths)
    roles = {"text": text_column, "label": label_column, "cluster": cluster_column if options.cluster_column else None}
    in_use = [text_column, label_column, options.context_column, *stored_predictions, *options.vote_columns]
    slices = read_slices(table, rows, options.by, roles, table.find_all(filter(None, [*in_use, *truths])))
    if voted:
        slices[CONSENSUS] = _consensus(voted, slices)
    for name, values in slices.items():
        rows[name] = values
    for name in stored_predictions:
        rows[STORED_PREDICTION + name] = read_score_column(table, name, scales.get(name), options, label_column)
    if options.context_column:
        column = table.column(options.context_column)
        rows[CONTEXT] = read_contexts(table.cells[column], texts, f"{table.name}: {column!r}")
    answers, in_use = (
        [label_column, *stored_predictions],
        [text_column, id_column, cluster_column, options.context_column],
    )
    rows = rows.assign(**read_other_columns(table, options, answers, in_use))
    if options.weight_column:
        rows[WEIGHT] = read_weights(table, table.column(options.weight_column))
    elif not needs_labels:
        _check_unweighted(table, options.weight_column, [*others, *filter(None, in_use)])
    rows, counts = usable_rows(rows, table.name, labelled=bool(truths) or label_column is not None, repeats=True)
    classes = sorted(set(rows["label"].dropna().unique()) - {SAFE}) or [HARMFUL]
    unnamed = [*(() if options.text_column else TEXT_NAMES), *(() if options.label_column or truths else LABEL_NAMES)]
    in_use = [text_column, label_column, *table.find_all(stored_predictions)]
    labels = _label_counts(table.cells[label_column], rows["label"], options) if label_column else {}
    reading = Reading(
        text_column=text_column,
        label_column=label_column,
        labels=voted.labels if voted else labels,
        slice_columns=[table.find([name]) or name for name in slices],
        cluster_column=cluster_column,
        id_column=id_column,
        other_candidates=[column for column in table.find_all(unnamed) if column not in in_use],
        notes=list(table.notes),
    )
    log.info("%s: %s rows. %s", table.name, f"{len(rows):,}", "\n  ".join(reading.sentences(list(truths))))
    about = {"input": counts, "reading": asdict(reading)} | stored_steps(
        files.filtered, files.joins, voted.agreement if voted else {}, scales
    )
    if options.weight_column:
        about["weights"] = {"column": options.weight_column}
    if truths:
        about["categories"] = list(truths)
    return TextSet(table.name, rows.reset_index(drop=True), classes, list(slices), about=about)


def _votes(table: Table, options: FileOptions, predictions: Sequence[str], fixed: Sequence[str]) -> Voted | None:
    if options.vote_columns:
        return from_columns(table, options)
    if not options.vote_rows:
        return None
    label = None if options.category else find_label_column(table, options, predictions, needed=True)
    truths = [label] if label else list(map(table.column, options.category))
    fixed = [name for name in fixed if name not in options.group_columns]
    fixed = [*fixed, options.text_column or table.guess("text", TEXT_NAMES)]
    return from_rows(table, options, truths, fixed)


def _consensus(voted: Voted, slices: Collection[str]) -> pd.Series:
    if CONSENSUS in slices:
        raise InputError(f"With votes, modaudit uses the name {CONSENSUS!r} itself. Pass --by {CONSENSUS.upper()}.")
    return voted.consensus


def _label_counts(cells: pd.Series, classes: pd.Series, options: FileOptions) -> dict[str, dict[str, int]]:
    counts, labels = count_labels(cells, classes, options.label_threshold), LabelMap(options.label_map)
    if any(map(is_missing, options.label_map.values())):
        spelt = cells.str.strip().replace("", EMPTY).value_counts()
        if unlabelled := {cell: n for cell, n in spelt.to_dict().items() if is_missing(labels.get(cell) or "?")}:
            counts["no label"] = unlabelled
    return counts


def _check_unweighted(table: Table, given: str | None, in_use: Sequence[str]) -> None:
    """A column of weights may say how many posts a row stands for, or something else. `given` is empty for none."""
    for column in table.find_all(_WEIGHT_NAMES):
        if column in table.find_all(in_use):
            continue
        if len(set(map(read_number, table.cells[column].unique().tolist())) - {None}) < 2:
            continue
        if given is None:
            raise InputError(
                f"{table.name}: {column!r} may say how many posts each row stands for. If so, pass "
                f"--weight-column {quote(column)}. If all rows count alike, pass --weight-column=''."
            )
        log.info("%s: all rows count alike, whatever %r says.", table.name, column)


def _text_column(table: Table, given: str | None) -> str:
    """Objects or lists in it would be moderated as JSON, braces and keys included."""
    column = table.column(given) if given else table.guess("text", TEXT_NAMES)
    if not given:
        _check_no_response(table, column)
    elif EVERY in given:
        raise InputError(
            f"{given!r} is a list of texts. Put [0] for the first in place of {EVERY}, or [-1] for the last."
        )
    cells = table.cells[column]
    nested = cells.str.fullmatch(r'(?s)\{".*":.*\}|\[(?:".*"|\{.*\}|\[.*\])\]')
    if nested.any():
        cause = f"{column!r} holds a JSON object or list, not plain text, in {nested.sum():,} rows"
        if not given and nested.sum() > (cells != "").sum() / 2:
            paths = list_names((path.replace(EVERY, "[0]") for path in table.paths_into(column)), most=10)
            fix = f"Give --text-column the path to the words ({paths}), or the column to moderate the JSON as it is."
            raise table.error(nested.idxmax(), f"{cause}. {fix}")
        log.warning("%s, row %s: %s. They are moderated as JSON.", table.name, nested.idxmax(), cause)
    return column


def _check_no_response(table: Table, column: str) -> None:
    """Where a row has a prompt and a model's response, or a post and a reply, the labels may be those of either."""
    for name, cells in table.skipped.items() if column.lower() != "text" else ():
        words = [word for word in name_words(str(name)) if word != "text"]
        if _RESPONSES.isdisjoint(words[-1:]) or not len(filled := cells[cells != ""]):
            continue
        if filled.map(word_count).median() >= 3 and not filled.str.match(r"\s*[{\[]").all():
            raise InputError(
                f"{table.name}: the labels may be those of {column!r} or of {name!r}. Pass --text-column "
                f"{quote(column)}, or --text-column {quote(str(name))}, with --context-column {quote(column)} if the "
                "moderator sees both."
            )


def _id_column(table: Table) -> str | None:
    column = table.find(_ID_NAMES)
    return column if column and (ids := table.cells[column].str.strip()).is_unique and (ids != "").all() else None


def _origins(table: Table) -> pd.Series | str:
    column = table.find(["label_origin"])
    return table.cells[column] if column else "unstated"


def _clusters(table: Table, column: str | None, numbers: pd.Series, *, guessed: bool) -> pd.Series:
    """A row is its own cluster if its cell is missing, or -1, as clustering programs mark noise."""
    alone = "row " + numbers
    if not column:
        return alone
    places, spellings = pd.factorize(table.cells[column])
    names = without_decimals(pd.Series(spellings).str.strip())
    in_none = (is_blank(names) | names.isin(["None", "-1"])).to_numpy()
    if guessed and "cluster" in name_words(column):
        _check_not_topics(table, column, np.bincount(places)[~in_none])
    return names.take(places).set_axis(alone.index).mask(in_none[places], alone)


def _check_not_topics(table: Table, column: str, sizes: np.ndarray) -> None:
    """A few large clusters leave no figure a useful interval, and a clustering by topic often has this name."""
    rows = len(table.cells)
    usual_size = ((sizes**2).sum() + rows - sizes.sum()) / rows
    if usual_size >= max(_LARGE_CLUSTER, rows / _FEW_CLUSTERS):
        raise InputError(
            f"{table.name}: {column!r} has {len(sizes):,} values, with up to {sizes.max():,} rows each. If the rows "
            f"were drawn in these clusters, pass --cluster-column {quote(column)}. If they are topics or the like, "
            f"pass --cluster-column='', and --by {quote(column.upper())} to slice by them."
        )


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Columns are named as the file spells them."""

    text_column: str
    label_column: str | None
    labels: dict[str, dict[str, int]]
    """For each class, the values that were read as it, with their rows."""
    slice_columns: list[str]
    cluster_column: str | None
    id_column: str | None
    other_candidates: list[str]
    """Columns that also have a usual name for the text or the truth, and were passed over."""
    notes: list[str]

    def sentences(self, categories: Sequence[str] = ()) -> Iterator[str]:
        truth = f"the truth is {self.label_column!r}" if self.label_column else "no column holds the truth"
        if categories:
            truth = f"the categories are {list_names(categories)}"
        passed_over = f" (not {list_names(self.other_candidates)})" if self.other_candidates else ""
        yield f"The text is {self.text_column!r}, and {truth}{passed_over}."
        yield from label_sentences(self.labels)
        if self.slice_columns:
            yield f"Sliced by {', '.join(map(repr, self.slice_columns))}."
        if self.cluster_column:
            yield f"Intervals resample the clusters in {self.cluster_column!r}."


def stored_steps(
    filtered: Filtered | None, joins: Sequence[Joined], agreement: Mapping[str, Agreement], scales: Mapping[str, object]
) -> dict[str, Any]:
    """For a set's `about`, without the steps that were not taken."""
    steps = {
        "where": filtered and asdict(filtered),
        "joins": list(map(asdict, joins)),
        "agreement": {column: asdict(record) for column, record in agreement.items()},
        "score_scales": {column: str(scale) for column, scale in scales.items()},
    }
    return {key: step for key, step in steps.items() if step}
