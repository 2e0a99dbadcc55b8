"""Other moderators' figures on a check's rows: from studies' released outputs, and from the pipeline's own models."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from modaudit.audit.predict import stored_predictions
from modaudit.backends.settings import split_spec
from modaudit.battery.checks import BEATS_CHANCE, SuiteCheck
from modaudit.battery.figures import CheckFigure
from modaudit.battery.rows import UNIT
from modaudit.battery.shipped import read_shipped, text_digests
from modaudit.battery.sources import Sources
from modaudit.core.errors import InputError, Unavailable
from modaudit.core.files import read_json
from modaudit.moderators.settings import ModeratorSettings
from modaudit.research.papers.tables import with_released
from modaudit.sets.download import mirrored
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import TextSet
from modaudit.stats.intervals.bootstrap import Bootstrap
from modaudit.stats.judged import Judged, judge

_FEWEST_ROWS = 30
"""Of a reference that answered only some of a check's rows."""
_HATECHECK_PREDICTIONS = "test-files/hatecheck-with-published-predictions.csv"
"""Their authors released them in no file that can be fetched, so only a mirror has them."""
_TRAINED_ON = {
    "tomh/toxigen_roberta": ["toxigen"],
    "tomh/toxigen_hatebert": ["toxigen"],
    "cardiffnlp/twitter-roberta-base-hate-latest": ["measuring-hate-speech"],
}


def sets_trained_on(entry: ModeratorSettings | None) -> list[str]:
    """Those of the suite's sets that a model is known to have been trained on, by its name or its training.json."""
    model = split_spec(entry)[1].partition("#")[0] if entry else ""
    if entry and split_spec(entry)[0] in ("hf", "tfidf"):
        with suppress(InputError):  # It may have none, or another program's file of that name.
            record = read_json(Path(model, "training.json"))
            if isinstance(record, dict) and isinstance(record.get("trained_on"), dict):
                return list(record["trained_on"])
    return _TRAINED_ON.get(model, [])


def predictions_on(text_set: TextSet, answers: pd.DataFrame) -> Predictions:
    """The set's rows of `answers`, which are indexed by `text_digests`."""
    places = answers.index.get_indexer(text_digests(text_set.rows["text"]))
    rows = answers.iloc[places[places >= 0]].reset_index(drop=True)
    return Predictions(rows.assign(id=text_set.rows["id"][places >= 0].array), None)


class ReferenceFigure(CheckFigure):
    trained_on_set: bool = False
    same_rows: dict[str, float] | None = None
    """Where it answered only some of the check's rows, each moderator's estimate on just those."""


@dataclass(frozen=True)
class _Reference:
    name: str
    answers: pd.DataFrame
    trained_on: Sequence[str] = ()


class References:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._released: dict[tuple[str, ...], list[_Reference]] = {}

    def on(
        self, check: SuiteCheck, rows: TextSet, judged: dict[str, Judged], bootstrap: Bootstrap, alpha: float
    ) -> dict[str, ReferenceFigure]:
        """By name, the figure of each reference that answered enough of the check's templates or pairs in whole."""
        if check.name == BEATS_CHANCE:
            return {}
        if (sets := check.draw.sets) not in self._released:
            self._released[sets] = list(self._released_on(sets))
        found = {}
        for reference in (*self._released[sets], *self._shipped):
            predictions = predictions_on(rows, reference.answers)
            covered = rows.rows["id"].isin(predictions.rows["id"]).groupby(rows.rows[UNIT]).transform("all")
            if not covered.all() and covered.sum() < _FEWEST_ROWS:
                continue
            figure = check.figure_of(judge(rows.where(covered), predictions), bootstrap, alpha)
            if isinstance(figure, CheckFigure):
                ids, same_rows = rows.rows["id"][covered], dict[str, float]()
                for name, own in () if covered.all() else judged.items():
                    part = check.figure_of(own.where(own.rows["id"].isin(ids).to_numpy()), bootstrap, alpha)
                    same_rows |= {name: part.estimate} if isinstance(part, CheckFigure) else {}
                found[reference.name] = ReferenceFigure(
                    **dict(figure),
                    trained_on_set=bool(set(sets) & set(reference.trained_on)),
                    same_rows=None if covered.all() else same_rows,
                )
        return found

    @cached_property
    def _shipped(self) -> list[_Reference]:
        return [
            _Reference(name, answers.assign(other_labels=None, truncated=False), about["trained_on"])
            for name, (answers, about) in read_shipped().items()
        ]

    def _released_on(self, sets: tuple[str, ...]) -> Iterator[_Reference]:
        if sets == ("hatemoderate",):
            yield from _stored(self._sources.open(*sets), perspective="Perspective", openai="OpenAI moderation")
        if sets == ("hatecheck",):
            if path := mirrored(_HATECHECK_PREDICTIONS):
                yield from _stored(with_released(self._sources.open(*sets), path), perspective="Perspective")
            with suppress(Unavailable):
                yield from _stored(self._sources.open("hatecheck-llm-outputs"), **{"gpt-3.5-turbo": "GPT-3.5"})


def _stored(text_set: TextSet, **names: str) -> Iterator[_Reference]:
    """The systems of these columns, under the names that they are shown by."""
    texts, systems = text_set.rows.set_index("id")["text"], stored_predictions(text_set)
    for system in (system for system in names if system in systems):
        answers = systems[system].rows
        answers = answers.set_index(text_digests(texts.loc[answers["id"]]))
        yield _Reference(names[system], answers[~answers.index.duplicated()])
