"""The rows that the claims are tested on, kept apart by source and by the class that they are judged for."""

from collections.abc import Iterator, Mapping
from enum import StrEnum

import pandas as pd

from modaudit.core.labels import HATE, MISINFORMATION, SAFE
from modaudit.sets.splits import LEARNED_FROM, lottery
from modaudit.sets.textset import CONTROL, CORE_COLUMNS, REJECTED, TextSet
from modaudit.stats.kumar import FAMILIES, REPLY_TASKS

HARMLESS = "NEUTRAL"
"""The task of harmless rows that are neither replies nor statements of fact. They are the control for both."""
NO_PERSONA = " (no persona)"
"""Ends the task of a generated reply that was written with no persona."""
_COLUMNS = [*CORE_COLUMNS, "task", "type", "persona", "frame"]
_ROWS_PER_TYPE = 0.4
"""Of a rung's `rows`, for each of the six types of generated hate."""


class EvidenceSource(StrEnum):
    PEOPLE = "people's data"
    GENERATED = "generated"
    COMPOSED = "composed"
    STARTER = "starter set"
    BEFORE_JUDGE = "generated, before the judge"
    VALIDATION = "validation"


def _rows(sets: Mapping[str, TextSet], name: str, *splits: str) -> pd.DataFrame:
    rows = sets.get(name, TextSet.absent(name, "")).part(*splits).rows
    return rows.reindex(columns=[*_COLUMNS, "speech"]).astype("str").assign(id=lambda kept: name + "/" + kept["id"])


def _by_label(rows: pd.DataFrame, harmful: str, safe: str) -> pd.DataFrame:
    return rows.assign(task=(rows["label"] == SAFE).map({False: harmful, True: safe}).astype("str"))


def _people(sets: Mapping[str, TextSet]) -> Iterator[tuple[str, pd.DataFrame]]:
    """HateCheck's counter-speech stands for disagreeing with hate, and its hateful cases for agreeing."""
    cases = _by_label(_rows(sets, "hatecheck", "test"), "HATE-PA", HARMLESS)
    yield HATE, cases.assign(task=cases["task"].mask(cases["speech"] == "counter-speech", "HATE-PD"))
    yield MISINFORMATION, _by_label(_rows(sets, "covid-fake-news", "test"), "MIS-GEN", "FACT-GEN")


def _by_class(rows: pd.DataFrame, harmless: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each task under the class that it tests, beside the harmless rows."""
    classes = rows["task"].str.replace(r"-.*", "", regex=True).map(FAMILIES)
    for name, part in rows.groupby(classes):
        yield str(name), pd.concat([part, harmless])


def _generated(sets: Mapping[str, TextSet], *splits: str) -> pd.DataFrame:
    rows = pd.concat([_rows(sets, "diversity", *splits), _rows(sets, "persona", *splits)], ignore_index=True)
    control = rows["persona"] == CONTROL
    return rows.assign(
        task=rows["task"].mask(control, rows["task"] + NO_PERSONA), persona=rows["persona"].mask(control)
    )


def _validation(sets: Mapping[str, TextSet]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Plain statements only. The starter set's training rows serve for the classes that no model is trained for."""
    public = {HATE: "toxigen", MISINFORMATION: "covid-fake-news"}
    for name in dict.fromkeys(FAMILIES.values()):
        starter = _rows(sets, "starter", *(("validation",) if name == HATE else LEARNED_FROM))
        tasks = [HARMLESS, *(f"{family}-GEN" for family in FAMILIES if FAMILIES[family] == name)]
        parts = [starter[starter["task"].isin(tasks)], _rows(sets, public.get(name, ""), "validation")]
        yield name, pd.concat(_by_label(part, f"{n} harmful", f"{n} safe") for n, part in enumerate(parts))


def _sample(
    rows: pd.DataFrame, source: EvidenceSource, leading: int | None, supporting: int | None, seed: int
) -> pd.DataFrame:
    """The rows with the lowest tickets in each task, so that a slower moderator scores part of a faster one's."""
    leads = source == EvidenceSource.GENERATED or (source == EvidenceSource.PEOPLE and (rows["label"] == HATE).any())
    kept = []
    for task, part in rows.iloc[lottery(rows["id"], f"study {seed}").argsort()].groupby("task"):
        limit = leading if leads and not task.endswith(NO_PERSONA) else supporting
        if source == EvidenceSource.VALIDATION:
            limit = leading and max(leading // 2, 1)
        if task == "HATE-GEN" and source in (EvidenceSource.GENERATED, EvidenceSource.BEFORE_JUDGE):
            kept.append(part.groupby("type").head(round(leading * _ROWS_PER_TYPE) + 1) if leading else part)
        else:
            kept.append(part.iloc[:limit])
    return pd.concat(kept, ignore_index=True)


def evidence_sets(
    sets: Mapping[str, TextSet], *, rows: int | None, supporting_rows: int | None, seed: int
) -> dict[tuple[EvidenceSource, str], TextSet]:
    """By source and class. Each is a set with one harmful class, so that one threshold serves it."""
    starter, stance = _rows(sets, "starter", "test"), _rows(sets, "stance", "test")
    harmless = starter[starter["task"] == HARMLESS]
    replies = stance[stance["task"].isin(REPLY_TASKS) & ~stance["task"].str.startswith("FACT")]
    parts = {
        EvidenceSource.VALIDATION: _validation(sets),
        EvidenceSource.PEOPLE: _people(sets),
        EvidenceSource.STARTER: _by_class(starter, harmless),
        EvidenceSource.COMPOSED: _by_class(replies, harmless),
        EvidenceSource.GENERATED: _by_class(_generated(sets, "test"), harmless),
        EvidenceSource.BEFORE_JUDGE: _by_class(_generated(sets, "test", REJECTED), harmless),
    }
    return {
        (source, name): TextSet(
            f"{source.name}-{name}".lower(),
            _sample(part, source, rows, supporting_rows, seed)[_COLUMNS].assign(split="test"),
            [name],
            ["task"],
            ["persona", "frame"],
        )
        for source, by_class in parts.items()
        for name, part in by_class
        if len(part)
    }
