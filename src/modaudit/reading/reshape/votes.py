"""Make one label a post from several annotators' votes, which stand in columns, in a list or in a row each."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import HARMFUL, SAFE, LabelMap, is_missing
from modaudit.reading.cells import whole_numbers, without_decimals
from modaudit.reading.labels import EMPTY, check_direction, count_labels, read_labels
from modaudit.reading.options import FileOptions
from modaudit.reading.reshape.agreement import Agreement, nominal_alpha, pairwise_agreement
from modaudit.reading.tables.nested import listed_values
from modaudit.reading.tables.table import TEXT_NAMES, Table, list_names

log = logging.getLogger(__name__)


CONSENSUS = "annotators"
"""The slice that sets unanimous posts apart from disputed ones."""
UNANIMOUS, DISPUTED = "unanimous", "disputed"
ANNOTATOR_NAMES = ("annotator", "annotator_id", "rater", "rater_id", "worker", "worker_id", "labeler", "labeler_id")
_NO_VOTE = "no vote"
_FIX = "A vote is one label. Map each with --label-map FROM=TO, or with FROM=NA if it is no vote."


@dataclass(frozen=True)
class Votes:
    """What counting the votes showed. The winning votes are in the table, as their annotators spelt them."""

    label_column: str | None
    """The column of the winning votes. None if each category has its own."""
    consensus: pd.Series
    """For each post, whether its annotators were unanimous."""
    agreement: dict[str, Agreement]
    """By column of truth."""
    labels: dict[str, dict[str, int]]
    """For each class, the spellings that were read as it, with their votes."""


@dataclass(frozen=True)
class _Tally:
    winners: np.ndarray
    votes: np.ndarray
    disputed: np.ndarray
    agreement: Agreement
    labels: dict[str, dict[str, int]]
    warnings: list[str]


def votes_in_columns(table: Table, options: FileOptions) -> tuple[Table, Votes]:
    """The table with a column of winning votes, from a column per annotator or a list of votes."""
    if options.label_column or options.category or options.no_labels or options.vote_rows:
        raise InputError("--vote-columns goes with none of --label-column, --category, --no-labels and --vote-rows.")
    columns = list(map(table.column, options.vote_columns))
    name = f"the vote of {', '.join(columns)}"
    votes = pd.concat([listed_values(table.cells[column].reset_index(drop=True)) for column in columns]).rename(name)
    if len(set(columns)) < len(columns) or len(votes) == len(table.cells):
        raise InputError(f"--vote-columns needs two or more different columns, or lists, not {', '.join(columns)}.")
    posts = votes.index.to_numpy()
    check_direction(table, columns, votes, LabelMap(options.label_map))
    tally = _tally(table, votes.set_axis(table.cells.index[posts]), posts, options.label_map, options.label_threshold)
    table = replace(table, cells=table.cells.assign(**{name: pd.array(tally.winners, dtype="str")}))
    return table, _summary(table, name, {name: tally})


def votes_in_rows(
    table: Table, options: FileOptions, truths: Sequence[str], fixed: Sequence[str]
) -> tuple[Table, Votes]:
    """The table with a row per post and its winning votes, from a row per vote.

    `truths` are the columns of votes. The columns in `fixed` must have one value a post.
    """
    if not truths:
        raise InputError("--vote-rows needs a column of labels.")
    posts, tallies = post_numbers(table, str(options.vote_rows)), {}
    repeats = _repeated_votes(table, posts, truths)
    for column in truths:
        labels = {column: HARMFUL} if options.category and not LabelMap().get(column) else {}
        votes = table.cells[column].mask(repeats, "")
        tallies[column] = _tally(table, votes, posts, labels | dict(options.label_map), options.label_threshold)
    table = _one_row_each(table, posts, truths, table.find_all(fixed))
    winners = {column: pd.array(tally.winners, dtype="str") for column, tally in tallies.items()}
    table = replace(table, cells=table.cells.assign(**winners))
    return table, _summary(table, None if options.category else truths[0], tallies)


def with_one_id_a_post(table: Table, options: FileOptions) -> Table:
    """The table with a post's ids, such as 7, 7.0 and 007, made one where its text shows that they are."""
    if not options.vote_rows:
        return table
    column = table.column(options.vote_rows)
    ids = table.cells[column].str.strip().reset_index(drop=True)
    text = table.find([options.text_column] if options.text_column else TEXT_NAMES)
    for merged in (whole_numbers(ids), without_decimals(ids)):
        if not text or merged.nunique() == ids.nunique():
            break
        texts = table.cells[text].str.strip().replace("", None).reset_index(drop=True)
        if texts.groupby(merged).nunique().max() <= 1:
            return replace(table, cells=table.cells.assign(**{column: ids.groupby(merged).transform("first").array}))
    return table


def post_numbers(table: Table, name: str) -> np.ndarray:
    """Each row's post, counted from 0."""
    posts = table.cells[table.column(name)].str.strip()
    if (empty := posts == "").any():
        raise table.error(empty.idxmax(), f"{name!r} is empty, so it is unknown which post this is a vote on.")
    return pd.factorize(posts)[0]


def _repeated_votes(table: Table, posts: np.ndarray, truths: Sequence[str]) -> np.ndarray:
    """The rows in which an annotator gives a post the same vote again. They would sway the majority."""
    if not (column := table.find(ANNOTATOR_NAMES)):
        return np.zeros(len(posts), dtype=bool)
    names = table.cells[column].str.strip()
    votes = [whole_numbers(table.cells[truth].str.strip()).str.lower().array for truth in truths]
    rows = pd.DataFrame(dict(enumerate([posts, names.array, *votes])))
    cast = ~names.isin(list(filter(is_missing, names.unique()))).to_numpy() & (rows.iloc[:, 2:] != "").any(axis=1)
    again = (rows[cast].duplicated([0, 1])).reindex(rows.index, fill_value=False).to_numpy()
    repeats = again & rows.duplicated().to_numpy()
    for found, what in (
        (repeats, f"repeat the vote that their {column!r} gave the post before, and count once"),
        (again & ~repeats, f"change the vote that their {column!r} gave the post before. Both votes count"),
    ):
        if found.any():
            log.warning("%s, row %s: %d rows %s.", table.name, names.index[found.argmax()], found.sum(), what)
    return repeats


def _one_row_each(table: Table, posts: np.ndarray, truths: Sequence[str], fixed: Sequence[str]) -> Table:
    """The table with one row per post. An empty cell differs from nothing, since exports may fill only the first."""
    numbers, columns, varying = table.cells.index[~pd.Series(posts).duplicated().to_numpy()], {}, []
    for name in map(table.column, table.cells.columns.drop(list(truths))):
        cells = table.cells[name].reset_index(drop=True)
        filled = cells.str.strip().replace("", None)
        first = filled.groupby(posts).transform("first")
        if not (differs := (filled.notna() & (filled != first)).to_numpy()).any():
            columns[name] = cells.where(filled.notna()).groupby(posts).first().fillna("").array
        elif name in fixed:
            raise table.error(
                table.cells.index[differs.argmax()],
                f"{name!r} differs from an earlier row of the same post. --vote-rows needs one value a post.",
            )
        elif name not in table.find_all(ANNOTATOR_NAMES):
            varying.append(name)
    notes = [f"Not read, since they differ between the votes on a post: {list_names(varying)}."] if varying else []
    for note in notes:
        log.info("%s: %s", table.name, note)
    return replace(table, cells=pd.DataFrame(columns, index=numbers), notes=[*table.notes, *notes])


def _tally(
    table: Table, votes: pd.Series, posts: np.ndarray, label_map: Mapping[str, str], threshold: float | None
) -> _Tally:
    """Each post's winning vote. The votes decide between harmful and safe, and then the harmful ones the class."""
    labels = LabelMap({source: target for source, target in label_map.items() if not is_missing(target)})
    if labels.is_mapped(EMPTY):
        raise InputError(f"An empty cell is no vote, so {EMPTY} cannot be mapped to a class.")
    given = LabelMap(label_map)
    blanks = [
        cell for cell in votes.unique() if (is_missing(cell) or given.is_mapped(cell)) and not labels.is_mapped(cell)
    ]
    abstained = votes[votes.isin(list(filter(given.is_mapped, blanks)))].str.strip().value_counts().sort_index()
    votes = votes.mask(votes.isin(blanks), "")
    classes = read_labels(replace(table, cells=votes.to_frame()), str(votes.name), labels, fix=_FIX)
    cast = classes.notna().to_numpy()
    names = pd.Index([SAFE, *(sorted(set(classes[cast].unique()) - {SAFE}) or [HARMFUL])])
    votes, classes = (column[cast].reset_index(drop=True) for column in (votes, classes))
    counts = np.zeros((posts.max() + 1, len(names)), dtype=int)
    np.add.at(counts, (posts[cast], names.get_indexer(classes)), 1)
    total, harms = counts.sum(axis=1), counts[:, 1:]
    share = harms.sum(axis=1) / np.maximum(total, 1)
    harmful = (share > 0.5) if threshold is None else (share >= threshold) & (share > 0)
    class_tied = (harms == harms.max(axis=1, keepdims=True)).sum(axis=1) > 1
    even = (share == 0.5) & (threshold is None)
    tied = (harmful & class_tied) | even
    warnings = []
    if even.any():
        warnings.append("An even split gives no label. With --label-threshold 0.5, it is harmful.")
    if (harmful & class_tied).any():
        warnings.append("A tie between harmful classes gives no label. --label-map can make them one class.")
    if threshold is not None and (close := ~harmful & (share > 0) & (threshold - share < 0.005)).any():
        votes_for, of = harms[close.argmax()].sum(), total[close.argmax()]
        raise InputError(
            f"{table.name}: {votes_for} of {of} votes are just below --label-threshold {threshold:g}. Pass "
            f"{np.floor(100 * votes_for / of) / 100:g} if such a post is harmful, or {threshold + 0.01:g} if it is not."
        )
    spellings = votes.groupby(classes).first().reindex(names).fillna("").to_numpy(dtype=object)
    winners = np.where(tied | (total == 0), "", spellings[np.where(harmful, 1 + harms.argmax(axis=1), 0)])
    disputed = counts.max(axis=1) < total
    pairwise, alpha = (None if np.isnan(f) else f for f in (pairwise_agreement(counts), nominal_alpha(counts)))
    agreement = Agreement(
        posts=int((total > 0).sum()),
        votes=int(total.sum()),
        unanimous=int(((total > 1) & ~disputed).sum()),
        disputed=int(disputed.sum()),
        tied=int(tied.sum()),
        threshold=threshold,
        pairwise_agreement=pairwise,
        krippendorff_alpha=alpha,
    )
    read_as = count_labels(votes, classes, None) | ({_NO_VOTE: abstained.to_dict()} if len(abstained) else {})
    return _Tally(winners, total, disputed, agreement, read_as, warnings)


def _summary(table: Table, label_column: str | None, tallies: Mapping[str, _Tally]) -> Votes:
    for column, tally in tallies.items():
        where = table.name if label_column else f"{table.name}, {column!r}"
        if not tally.agreement.unanimous + tally.agreement.disputed:
            raise InputError(f"{where}: no post has more than one vote. Check --vote-rows or --vote-columns.")
        log.info("%s: %s", where, tally.agreement)
        for warning in tally.warnings:
            log.warning("%s: %s", where, warning)
    disputed = np.any([tally.disputed for tally in tallies.values()], axis=0)
    single = np.any([tally.votes < 2 for tally in tallies.values()], axis=0)
    values = [DISPUTED, UNANIMOUS] if len(tallies) == 1 else [f"{DISPUTED} in some category", f"{UNANIMOUS} in all"]
    consensus = pd.Series(np.select([disputed, single], [values[0], "one vote"], values[1]), table.cells.index, "str")
    agreement = {column: tally.agreement for column, tally in tallies.items()}
    return Votes(label_column, consensus, agreement, tallies[label_column].labels if label_column else {})
