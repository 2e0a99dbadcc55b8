"""Make a set from a table of posts, and say which column was taken for what."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE
from modaudit.reading.labels import label_sentences
from modaudit.reading.meaning import roles
from modaudit.reading.meaning.other_columns import read_other_columns
from modaudit.reading.meaning.rows import usable_rows
from modaudit.reading.meaning.score_columns import read_score_column, scales_by_column
from modaudit.reading.meaning.slices import read_slices
from modaudit.reading.meaning.truth import FileTruth, count_spellings, read_truth
from modaudit.reading.options import FileOptions
from modaudit.reading.reshape.posts import NamedColumns, PostTable
from modaudit.reading.reshape.votes import CONSENSUS
from modaudit.reading.tables.table import LABEL_NAMES, TEXT_NAMES, Table, list_names
from modaudit.sets.textset import CONTEXT, STORED_PREDICTION, TRUTH, WEIGHT, TextSet

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class ColumnChoices:
    """How a file was read: said before any text is scored, and stored as `reading`. Names are as the file has them."""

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

    def sentences(self, categories: Sequence[str]) -> Iterator[str]:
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


def build_set(posts: PostTable, options: FileOptions, named: NamedColumns, *, needs_labels: bool) -> TextSet:
    """The set of the posts that can be audited, with how they were read in its `about`."""
    table, scales = posts.table, scales_by_column(options.score_scale, named.predictions)
    text = roles.find_text_column(table, options.text_column)
    truth = read_truth(posts, options, named.predictions, needed=needs_labels)
    cluster = table.column(options.cluster_column) if options.cluster_column else table.find(named.usual_clusters)
    post = table.column(options.vote_rows) if options.vote_rows else None
    id_column = roles.find_id_column(table) if post in (None, text) else post
    in_use = list(filter(None, [text, id_column, cluster, options.context_column]))

    rows = _core_rows(table, text, truth, id_column, cluster, cluster_is_guessed=not options.cluster_column)
    slices = _slices(posts, rows, options, named, text, truth, cluster)
    for name, values in slices.items():
        rows[name] = values
    for name in named.predictions:
        rows[STORED_PREDICTION + name] = read_score_column(table, name, scales.get(name), options, truth.column)
    if options.context_column:
        column = table.column(options.context_column)
        rows[CONTEXT] = roles.read_contexts(table.cells[column], rows["text"], f"{table.name}: {column!r}")
    rows = rows.assign(**read_other_columns(table, options, [truth.column, *named.predictions], in_use))
    if options.weight_column:
        rows[WEIGHT] = roles.read_weights(table, table.column(options.weight_column))
    elif not needs_labels:
        roles.check_unweighted(table, options.weight_column, [*named.others, *in_use])
    rows, counts = usable_rows(rows, table.name, labelled=bool(truth.column or truth.categories), repeats=True)

    choices = ColumnChoices(
        text_column=text,
        label_column=truth.column,
        labels=count_spellings(posts, truth.column, rows["label"], options) if truth.column else {},
        slice_columns=[table.find([name]) or name for name in slices],
        cluster_column=cluster,
        id_column=id_column,
        other_candidates=_passed_over(posts, options, [text, truth.column, *table.find_all(named.predictions)]),
        notes=list(table.notes),
    )
    log.info("%s: %s rows. %s", table.name, f"{len(rows):,}", "\n  ".join(choices.sentences(list(truth.categories))))
    about = {"input": counts, "reading": asdict(choices), **posts.steps}
    if scales:
        about["score_scales"] = {column: str(scale) for column, scale in scales.items()}
    if options.weight_column:
        about["weights"] = {"column": options.weight_column}
    if truth.categories:
        about["categories"] = list(truth.categories)
    classes = sorted(set(rows["label"].dropna().unique()) - {SAFE}) or [HARMFUL]
    return TextSet(table.name, rows.reset_index(drop=True), classes, list(slices), about=about)


def _core_rows(
    table: Table, text: str, truth: FileTruth, id_column: str | None, cluster: str | None, *, cluster_is_guessed: bool
) -> pd.DataFrame:
    """The columns that every set has, each row's number in the file, and each category's truth."""
    numbers, origin = table.row_ids(), table.find(["label_origin"])
    columns = {
        "id": table.cells[id_column].str.strip() if id_column else numbers,
        "text": table.cells[text],
        "label": truth.labels,
        "label_origin": table.cells[origin] if origin else "unstated",
        "cluster": roles.read_clusters(table, cluster, numbers, guessed=cluster_is_guessed),
        "split": "test",
        "row": table.cells.index,
    }
    return pd.DataFrame(columns | {TRUTH + name: labels for name, labels in truth.categories.items()})


def _slices(
    posts: PostTable,
    rows: pd.DataFrame,
    options: FileOptions,
    named: NamedColumns,
    text: str,
    truth: FileTruth,
    cluster: str | None,
) -> dict[str, pd.Series]:
    """The file's slices, and with votes, one that sets unanimous posts apart from disputed ones."""
    core = {"text": text, "label": truth.column, "cluster": cluster if options.cluster_column else None}
    in_use = [text, truth.column, options.context_column, *named.predictions, *options.vote_columns, *truth.categories]
    slices = read_slices(posts.table, rows, posts.by, core, posts.table.find_all(filter(None, in_use)))
    if not posts.votes:
        return slices
    if CONSENSUS in slices:
        raise InputError(f"With votes, modaudit uses the name {CONSENSUS!r} itself. Pass --by {CONSENSUS.upper()}.")
    return slices | {CONSENSUS: posts.votes.consensus}


def _passed_over(posts: PostTable, options: FileOptions, in_use: Sequence[str | None]) -> list[str]:
    """The unused columns with a usual name for the text or the truth, where that was guessed."""
    truth_is_named = options.label_column or options.category or posts.votes
    usual = [*(() if options.text_column else TEXT_NAMES), *(() if truth_is_named else LABEL_NAMES)]
    return [column for column in posts.table.find_all(usual) if column not in in_use]
