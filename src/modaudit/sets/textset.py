"""The set: a table of labelled texts, and what it declares about itself."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from modaudit.core.labels import HARMFUL
from modaudit.sets.storage import read_parquet, write_parquet

CORE_COLUMNS = ("id", "text", "label", "label_origin", "cluster", "split")
REJECTED = "rejected"
"""The split of generated rows that only a judge dropped. They give the figures before the judge."""
CONTROL = "control"
"""In a composed set, the value that the others are compared with."""
PLACEBO = "placebo"
"""The column that names a control row's description, in a speaker set."""
WEIGHT = "row_weight"
"""The column that says how many posts a row stands for, in a set that has one."""
CONTEXT = "context_text"
"""The column of the posts that the texts reply to, in a set that has one. Empty for a text that replies to none."""
STRATUM = "row_stratum"
"""The column that says which stratum a row was drawn from, in a labelled sample of a file."""
REPEAT = "row_repeat"
"""In a user's file, the column in which rows with nearly the same text share a number. It is negative for the rest."""
STORED_PREDICTION = "column:"
"""Prefix of the columns that hold some moderator's answers, for `column:NAME`."""
RELEASED_OUTCOME = "#outcome"
"""Ending of the column, beside a released system's labels, with each answer's outcome. Null where it gave none."""
RELEASED_SCORE = "#score"
"""Ending of the column with that system's score for harm, if it gave scores."""
TRUTH = "label:"
"""Prefix of the columns that hold a category's truth: `HARMFUL`, `SAFE`, or nothing where it was not labelled."""
ANY = "any"
"""The name of the main target: the column `label`, which with categories is their roll-up."""


class Target(NamedTuple):
    """Something that a set is labelled for."""

    name: str
    column: str
    classes: list[str]


@dataclass(frozen=True)
class TextSet:
    """Texts with zero or more targets. Slices, context, weights and clusters are columns of `rows`."""

    name: str
    rows: pd.DataFrame
    classes: list[str]
    """The harmful classes that it was labelled for. `SAFE` means none of these."""
    slices: list[str] = field(default_factory=list)
    crossed: list[str] = field(default_factory=list)
    """Columns that were sampled across the clusters, such as personas or frames."""
    varied: str | None = None
    """The column that alone differs between the rows of one `seed`, in a composed set."""
    test_only: bool = False
    about: dict[str, Any] = field(default_factory=dict)
    missing: str | None = None
    """Why the set has no rows, when it could not be had."""
    census: dict[str, Any] = field(default_factory=dict)
    """The counts that validation holds it to. See `sets.census`."""

    @classmethod
    def absent(cls, name: str, reason: str) -> Self:
        rows = pd.DataFrame({column: pd.Series(dtype="str") for column in CORE_COLUMNS})
        return cls(name, rows, [], missing=reason)

    def with_rows(self, rows: pd.DataFrame) -> Self:
        return replace(self, rows=rows.reset_index(drop=True))

    def where(self, kept: pd.Series) -> Self:
        return self.with_rows(self.rows if kept.all() else self.rows[kept])

    @property
    def is_users_file(self) -> bool:
        """Whether it is someone's own traffic, and not a benchmark that was made for certain classes."""
        return "reading" in self.about

    @property
    def policy(self) -> dict[str, Any]:
        """Its clauses, its judge and what was left out, if it was generated from a policy. Empty otherwise."""
        return self.about.get("policy", {})

    def part(self, *splits: str) -> Self:
        return self.where(self.rows["split"].isin(splits))

    @property
    def labelled(self) -> bool:
        return self.rows.empty or bool(self.rows["label"].notna().any())

    @property
    def categories(self) -> list[str]:
        """The overlapping categories that it has a column of truth for."""
        return [name for name in self.about.get("categories", ()) if TRUTH + name in self.rows]

    @property
    def targets(self) -> list[Target]:
        """Each category, and last `ANY`. There is none without labels."""
        categories = [Target(name, TRUTH + name, [HARMFUL]) for name in self.categories]
        return [*categories, Target(ANY, "label", self.classes)] if self.labelled else []

    @property
    def fully_labelled(self) -> pd.Series:
        """Which rows are labelled for every target."""
        return self.rows[[target.column for target in self.targets]].notna().all(axis=1)

    def by_target(self) -> dict[str, Self]:
        """For each target, the set of the rows that are labelled for it, with its truth as their `label`.

        The roll-up takes the rows that are labelled for every category. To add the others where they have a known
        harm would choose rows by their label, and so inflate precision.
        """
        if not self.categories:
            return {ANY: self}
        rows = self.without_stored_predictions().rows
        common = self.with_rows(rows.drop(columns=[TRUTH + name for name in self.categories]))
        about = {key: value for key, value in self.about.items() if key != "categories"}
        shared: dict[bytes, pd.DataFrame] = {}  # Targets with the same rows share one copy of the texts.
        parts = {}
        for name, column, _ in self.targets:
            labelled = self.fully_labelled if name == ANY else rows[column].notna()
            if (key := labelled.to_numpy().tobytes()) not in shared:
                shared[key] = common.where(labelled).rows
            truth = rows[column] if labelled.all() else rows[column][labelled]
            part = common.with_rows(shared[key].assign(label=truth.array))
            parts[name] = part if name == ANY else replace(part, about=about | {"category": name})
        return parts

    def without_stored_predictions(self) -> Self:
        """The set without the file's columns of verdicts, which take much memory as text."""
        return self.with_rows(self.rows.drop(columns=[c for c in self.rows if c.startswith(STORED_PREDICTION)]))

    def save(self, path: Path) -> None:
        header = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "rows"}
        write_parquet(path, self.rows, "set", header)

    @classmethod
    def load(cls, path: Path) -> Self:
        rows, header = read_parquet(path, "set")
        return cls(rows=rows, **header)


def memberships(column: pd.Series) -> pd.Series:
    """A slice with one entry per row and value, indexed by row. A row may have several values, or none."""
    values = column.explode() if column.dtype == object else column
    return values[values.notna() & (values != "")].astype("str")


def ids_without_texts(rows: pd.DataFrame, at: np.ndarray) -> list[str]:
    """Where an id is its post's text, or words that it starts with, the row's number in the file stands in for it."""
    ids = rows["id"].take(at).tolist()
    if "row" not in rows:
        return ids
    texts, numbers = rows["text"].take(at).str.strip().tolist(), rows["row"].take(at).tolist()
    return [
        f"(row {number})" if key == text or (" " in key and text.startswith(key)) else key
        for key, text, number in zip(ids, texts, numbers, strict=True)
    ]


def text_key(texts: pd.Series) -> pd.Series:
    """A key for each text that ignores its case, spacing and Unicode form."""
    return texts.str.normalize("NFKC").str.casefold().str.replace(r"\s+", " ", regex=True).str.strip()


def keys_among(keys: pd.Series, others: set[str]) -> pd.Series:
    """`keys.isin(others)`, which on Arrow's strings would take a second for every 100,000 others."""
    return keys.astype(object).isin(others)


def text_hashes(texts: pd.Series, step: int = 50_000) -> np.ndarray:
    """A 64-bit hash of each text, made in steps, since hashing makes a Python object of each."""
    steps = (texts.iloc[start : start + step] for start in range(0, len(texts), step))
    return np.concatenate([pd.util.hash_pandas_object(part, index=False, categorize=False) for part in steps])
