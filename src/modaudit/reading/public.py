"""Make a set from a public source's files, as its YAML describes them."""

import logging
import re
from pathlib import Path

import pandas as pd

from modaudit.core.errors import InputError, suggest
from modaudit.core.files import file_digest
from modaudit.core.labels import HARMFUL, SAFE, LabelMap
from modaudit.reading.cells import list_counts, read_groups
from modaudit.reading.labels import read_labels
from modaudit.reading.meaning.rows import usable_rows
from modaudit.reading.released import READERS
from modaudit.reading.tables.readers import read_table
from modaudit.reading.tables.table import Table, header_key
from modaudit.sets.census import count_cells, counted, rows_per_value
from modaudit.sets.personas import with_attributes
from modaudit.sets.source import PACKAGE_DATA, Column, Source, SourceFile
from modaudit.sets.splits import join_twins
from modaudit.sets.textset import CORE_COLUMNS, STORED_PREDICTION, TextSet

log = logging.getLogger(__name__)


def prepare_set(name: str, source: Source, folder: Path) -> TextSet:
    """The set in a source's files, which lie under `folder`. Only the columns that the source names are kept."""
    if source.warning:
        log.warning("%s: %s", name, source.warning)
    folder = PACKAGE_DATA if source.packaged else folder
    rows = pd.concat([_read_rows(source, file, table) for file, table in _tables(source, folder)])
    rows, counts = usable_rows(rows, name, labelled=bool(source.classes))
    undeclared = rows["label"][~rows["label"].isin([SAFE, *source.classes])].dropna()
    if len(undeclared) and source.classes != [HARMFUL]:
        raise InputError(
            f"{name}: labels outside its classes ({', '.join(source.classes)}): {list_counts(undeclared)}. "
            "Map them under `labels` in the source's YAML, or add them to `classes`."
        )
    rows = rows.reset_index(drop=True).assign(label_origin=source.label_origin)
    if source.repeats_share_cluster:
        rows["cluster"] = join_twins(rows)
    slices = [column for column in source.slices if column in rows]
    for column in slices:
        rows[column] = read_groups(rows[column].fillna(""), several=column == "target")
    if source.packaged:
        rows, attributes = with_attributes(rows)
        slices += attributes
    about = {
        "title": source.title,
        "citation": source.citation,
        "licence": source.licence,
        "label_origin": source.label_origin,
        "sha256": {file.path: file_digest(folder / file.path) for file in source.files},
        "input": counts,
    }
    if source.only_covers:
        about["only_covers"] = source.only_covers
    if differences := _row_differences(rows, source):
        log.warning("%s does not have the rows that its paper states: %s.", name, differences)
        about["differs_from_paper"] = differences
    rows = rows[[*CORE_COLUMNS, *(column for column in rows if column not in CORE_COLUMNS)]]
    crossed = [column for column in source.crossed if column in rows]
    classes = source.classes or [HARMFUL]
    whole = TextSet(name, rows, classes, slices, crossed, source.varied, test_only=source.test_only, about=about)
    return counted(whole, source.published_rows, source.published_groups, source.tolerance)


def _row_differences(rows: pd.DataFrame, source: Source) -> str:
    """How the rows differ from those that the paper states. Empty if they do not."""
    cells = count_cells(rows, source.published_rows)
    return "; ".join(
        f"{value} has {found}, not {stated}"
        for column, counts in source.published_rows.items()
        for value, stated in counts.items()
        if (found := rows_per_value(cells, column)[value]) != stated
    )


def _tables(source: Source, folder: Path) -> list[tuple[SourceFile, Table]]:
    """Each file of rows with its table, or the first file with the table that the source's reader makes of all."""
    if source.reader is None:
        return [(file, read_table(folder / file.path)) for file in source.files if file.holds_rows]
    if source.reader not in READERS:
        raise InputError(f"{source.title}: no reader is named {source.reader!r}. {suggest(source.reader, READERS)}")
    data = [folder / file.path for file in source.files if not file.system]
    systems = [(file.system, folder / file.path) for file in source.files if file.system]
    return [(source.files[0], Table(source.files[0].path, READERS[source.reader](data, systems)))]


def _read_rows(source: Source, file: SourceFile, table: Table) -> pd.DataFrame:
    for column, value in source.keep_rows.items():
        table = Table(file.path, table.cells[table.cells[table.column(column)] == value])
    table = Table(file.path, table.cells.assign(**file.constants))
    rows = pd.DataFrame({"split": file.split}, index=table.cells.index)
    for name, rule in source.columns.items():
        cells = _read_column(table, name, Column(name=rule) if isinstance(rule, str) else rule)
        if cells is not None:
            rows[name] = cells
    if not source.classes and "label" not in rows:
        rows["label"] = ""
    if not (source.versions or "text" in rows) or not (source.answers or "label" in rows):
        raise InputError(f"The source {source.title!r} must name the columns `text` and `label`.")
    if "id" not in rows:
        rows["id"] = f"{Path(file.path).stem}-" + rows.index.astype("str")
    rows["cluster"] = rows["cluster"].where(rows["cluster"] != "", rows["id"]) if "cluster" in rows else rows["id"]
    if source.pair_column:
        partners = table.cells[table.column(source.pair_column)]
        rows["cluster"] = [min(key, partner or key) for key, partner in zip(rows["id"], partners, strict=True)]
    if source.reader:
        rows = rows.join(table.cells.filter(regex=f"^{STORED_PREDICTION}"))
    if suffix := source.released_suffix:
        for system in (c.removesuffix(suffix) for c in table.cells if c.endswith(suffix)):
            rows[STORED_PREDICTION + header_key(system)] = table.cells[system + suffix]
    if source.answers:
        return pd.concat(_answer_rows(rows, table, column, label) for column, label in source.answers.items())
    rows["label"] = read_labels(
        Table(file.path, rows),
        "label",
        LabelMap({name: name for name in source.classes} | source.labels),
        fix="Map each under `labels` in the source's YAML.",
    )
    if source.varied:
        return pd.concat(
            rows.assign(id=rows["id"] + f"-{value}", seed=rows["id"], text=table.cells[table.column(column)]).assign(
                **{source.varied: value}
            )
            for value, column in source.versions.items()
        )
    return rows


def _read_column(table: Table, role: str, rule: Column) -> pd.Series | None:
    names = [rule.name] if isinstance(rule.name, str) else rule.name
    found = table.find(names)
    if found is None:
        if rule.optional:
            return None
        raise InputError(
            f"{table.name} has no column for the {role}: looked for {', '.join(names)} among "
            f"{', '.join(table.cells.columns)}. Name it under `columns` in the source's YAML."
        )
    if rule.only_one and len(present := [column for name in names if (column := table.find([name]))]) > 1:
        raise InputError(
            f"{table.name}: several columns could hold the {role} ({', '.join(present)}). "
            "Copy the source's YAML, and name the right one under `columns`."
        )
    cells = table.cells[found]
    if rule.remove:
        cells = cells.str.replace(re.compile(rule.remove), "", regex=True).str.strip()
    if rule.extract:
        cells = cells.str.extract(rule.extract, expand=False).fillna("")
    if rule.values or rule.otherwise is not None:
        mapped = cells.str.strip().map(rule.values).astype("str")
        cells = mapped.fillna(cells if rule.otherwise is None else rule.otherwise)
    return cells


def _answer_rows(rows: pd.DataFrame, table: Table, column: str, label: str) -> pd.DataFrame:
    """The rows, with the answer in `column` added to each text, under that answer's label."""
    answers = table.cells[table.column(column)]
    return rows.assign(id=rows["id"] + f"-{label.lower()}", text=rows["text"] + " " + answers, label=label)
