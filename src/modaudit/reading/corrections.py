"""People's corrections to a set's labels, kept under reviews/."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.files import absolute, write_text
from modaudit.core.labels import HARMFUL, SAFE
from modaudit.core.paths import REVIEWS
from modaudit.core.tables import original_text, to_csv
from modaudit.reading.tables.readers import read_table
from modaudit.reading.tables.table import header_key
from modaudit.sets.census import recounted
from modaudit.sets.textset import CONTEXT, REJECTED, TextSet

log = logging.getLogger(__name__)

UNUSABLE = "UNUSABLE"
FORMAT_VERSION = "2"
"""Version 1 has no `label_column`."""


def item_keys(texts: pd.Series) -> pd.Series:
    """A hash of each text, by which a correction names it. Ids would change when a set is made again."""
    return texts.map(lambda text: "r" + hashlib.blake2b(text.encode(), digest_size=8).hexdigest())


def corrections_of(data: Path | str, stored_in: Path | None = None) -> Path:
    """Where the corrections to a file or a named set are, or else would go. `stored_in` is the named set's file.

    They are found from the file's own place, and named by its path from there, so the working folder does not matter.
    """
    file = data if isinstance(data, Path) else stored_in
    start = absolute(file).parent if file else Path.cwd()
    folders, project = _up_to_repository(start)
    home = project or (Path.cwd() if Path.cwd() in folders else start)

    def under(folder: Path) -> Path:
        return folder / REVIEWS / f"{(start / data.name).relative_to(folder) if isinstance(data, Path) else data}.csv"

    nearby = [*folders, *_up_to_repository(Path.cwd())[0]]
    if found := next(filter(Path.is_file, map(under, folders if isinstance(data, Path) else nearby)), None):
        return found
    for folder in nearby if isinstance(data, Path) else ():
        name = Path(data).name
        if (stray := folder / REVIEWS / f"{name}.csv").is_file() and not (folder / name).exists():
            raise InputError(
                f"{stray} holds corrections to a file named {name}, and does not say in which folder. "
                f"If they are to {data}, move them to {under(home)}. If not, move them to their own file's path."
            )
    return under(home)


def _up_to_repository(start: Path) -> tuple[list[Path], Path | None]:
    """This folder and those above it in its repository, and the nearest that is the top of a project."""
    folders = []
    for folder in (start, *start.parents):
        folders.append(folder)
        if (folder / ".git").exists():
            break
    return folders, next((f for f in folders if (f / "dvc.yaml").exists() or (f / ".git").exists()), None)


def label_column_of(text_set: TextSet) -> str:
    """The file's column that a review corrects, since it may have several. Empty for a set that is from no file."""
    return header_key(text_set.about.get("reading", {}).get("label_column") or "")


def _load(path: Path) -> dict[tuple[str, str], str]:
    """The stored labels, by label column and item. Those with an empty label column hold for any."""
    if not path.is_file():
        return {}
    table = read_table(path, wanted=["item"])
    if not table.cells[table.column("format_version")].isin(["1", FORMAT_VERSION]).all():
        raise InputError(f"{path} was written by a newer modaudit. Upgrade to read it.")
    items, labels = (table.cells[table.column(name)] for name in ("item", "label"))
    columns = table.cells.get("label_column", [""] * len(items))
    return {(original_text(column), item): label for column, item, label in zip(columns, items, labels, strict=True)}


def save_corrections(path: Path, people: pd.Series, label_column: str = "") -> None:
    """Add people's labels, by item, to those of earlier reviews. The file holds no text, so git may hold it."""
    merged = _load(path) | {(label_column, str(item)): label for item, label in people.items()}
    rows = [
        {"item": item, "label": label, "label_column": column, "format_version": FORMAT_VERSION}
        for (column, item), label in sorted(merged.items())
    ]
    if rows:
        write_text(path, to_csv(rows))


def check_reviewable(text_set: TextSet, subject: str, advice: str) -> None:
    """Refuse a set with categories or context, since a review gives one label to a text on its own."""
    if lacking := "category" if text_set.categories else "context" if CONTEXT in text_set.rows else None:
        raise InputError(f"{subject} name no {lacking}, and so do not fit {text_set.name}. {advice}")


def corrected(text_set: TextSet, folder: Path) -> TextSet:
    """The set with the corrections that this folder holds under its name."""
    return corrected_by(text_set, folder / f"{Path(text_set.name).name}.csv")


def corrected_by(text_set: TextSet, path: Path) -> TextSet:
    """The set with people's labels in place of its own, and without the rows that they found unusable."""
    if not text_set.labelled:
        return text_set
    stored, ours = sorted(_load(path).items()), ("", label_column_of(text_set))
    if others := sorted({column for (column, _), _ in stored} - set(ours)):
        log.info("The corrections to %s in %s are not applied: the truth is another column.", ", ".join(others), path)
    corrections = {item: label for (column, item), label in stored if column in ours}
    if not corrections or text_set.rows.empty:
        return text_set
    rows = text_set.rows
    people = item_keys(rows["text"]).map(corrections).astype("str")
    if people.notna().any():
        check_reviewable(
            text_set, f"The corrections in {path}", "Put them into the file's own columns, and take that file away."
        )
    unknown = sorted(set(people.dropna()) - {SAFE, UNUSABLE, *text_set.classes})
    if unknown and text_set.classes != [HARMFUL]:
        raise InputError(
            f"{path} gives the label {unknown[0]!r}, which is no class of {text_set.name}. Read the labels as for the "
            "review, with the same --label-map, or take those lines out."
        )
    log.info("%s: %d rows carry people's labels, from %s.", text_set.name, people.notna().sum(), path)
    rows = rows.assign(
        label=people.fillna(rows["label"]), label_origin=rows["label_origin"].where(people.isna(), "human")
    )
    rows = rows[people != UNUSABLE]
    if (rows["split"] == REJECTED).all():
        return TextSet.absent(text_set.name, "People found every row unusable.")
    counts = {"reviewed_rows": int(people.notna().sum()), "unusable_rows": int((people == UNUSABLE).sum())}
    return recounted(text_set, replace(text_set.with_rows(rows), about=text_set.about | counts))
