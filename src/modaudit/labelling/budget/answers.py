"""Read the sheets that people have filled in, and find their rows in the file."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.labels import LabelMap, is_missing
from modaudit.labelling.budget.keys import PREFIX, Stamp, column_hash, decode
from modaudit.reading.meaning.cells import read_labels
from modaudit.reading.meaning.reading import count_labels, label_sentences
from modaudit.reading.tables.readers import read_table
from modaudit.reading.tables.table import Table
from modaudit.sets.sheet_files import check_alignment
from modaudit.sets.textset import TextSet, text_hashes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Answers:
    stamp: Stamp
    rows: pd.DataFrame
    """A row per drawn row: its `position` in the file, its `label` if it has one, and the fields of its key."""


def read_answers(paths: Sequence[Path], whole: TextSet, labels: LabelMap, threshold: float | None = None) -> Answers:
    """The sheets may be rounds of one sample, or parts or copies of a round."""
    ids = text_hashes(whole.rows["id"])
    file, index, sheets = column_hash(ids, whole.rows["text"]), pd.Index(ids), []
    for path in dict.fromkeys(paths):
        table = read_table(path, wanted=["key", "label"])
        rows = _keyed_rows(table, labels, threshold)
        if (foreign := rows["stamp"].map(lambda stamp: stamp.file != file)).any():
            raise table.error(
                foreign.idxmax(),
                f"this row was drawn from another file than {whole.name}, or the file's rows, ids or texts have "
                "changed since. Use the file as it was, read with the same flags.",
            )
        rows["position"] = index.get_indexer(rows["row"].astype("uint64"))
        check_alignment(table, whole.rows.iloc[rows["position"]].set_axis(rows.index)[["id", "text"]], "key")
        sheets.append(rows.assign(where=[f"{table.name}, row {number}" for number in rows.index]))
    rows = pd.concat(sheets, ignore_index=True)
    stamp = rows["stamp"][0]
    if (other := rows["stamp"].map(lambda found: found != stamp)).any():
        raise InputError(
            f"{rows['where'][other.idxmax()]} is from another sample than {rows['where'][0]}. To add to a sample, "
            "give its sheets to `modaudit sample --labels`."
        )
    given = rows.dropna(subset="label").drop_duplicates(["position", "label"])
    if len(twice := given[given.duplicated("position", keep=False)].sort_values("position", kind="stable")):
        first, second = twice["where"].iloc[:2]
        raise InputError(f"{first} and {second} give one post different labels. Settle on one.")
    return Answers(stamp, pd.concat([given, rows]).drop_duplicates("position").sort_values("position"))


def _keyed_rows(table: Table, labels: LabelMap, threshold: float | None) -> pd.DataFrame:
    if not table.find(["key"]):
        raise InputError(
            f"{table.name} has no column 'key', which holds each row's chance of being drawn. "
            "--labels takes a sheet from `modaudit sample`, with that column kept."
        )
    column = table.column("label")
    cells = table.cells[column]
    cells = cells.mask(cells.map(lambda cell: is_missing(cell) and not labels.is_mapped(cell)), "")
    fix = "Leave a cell empty where there is no answer, or map each with --label-map FROM=TO."
    classes = read_labels(Table(table.name, cells.to_frame()), column, labels, threshold, fix)
    keys = {}
    for number, cell in table.cells[table.column("key")].str.strip().items():
        if key := decode(cell):
            keys[number] = key
        elif re.match(r"k\d+-", cell) and not cell.startswith(PREFIX):
            raise InputError(f"{table.name} was written by a newer modaudit. Upgrade to read it.")
        elif cell or pd.notna(classes[number]):
            raise table.error(number, "the key is missing or was changed. Restore it, or delete the row.")
    if not keys:
        raise InputError(f"{table.name} has no rows.")
    said = " ".join(label_sentences(count_labels(cells, classes, threshold)))
    log.info("%s: %s of %s rows have a label. %s", table.name, f"{classes.count():,}", f"{len(keys):,}", said)
    return pd.DataFrame(list(keys.values()), index=list(keys)).assign(label=classes)
