"""Score the pipeline's own moderators on the suite's rows, for the scorecard to show beside a user's moderator."""

import logging
from functools import cache

import pandas as pd

from modaudit.audit.predict import predict
from modaudit.audit.settings import AuditParams
from modaudit.battery.rows import DRAWS
from modaudit.battery.shipped import Shipped, text_digests, write_shipped
from modaudit.core.errors import Unavailable
from modaudit.core.files import read_versioned
from modaudit.core.labels import HARMFUL, HATE
from modaudit.core.paths import RAW
from modaudit.moderators import specs
from modaudit.pipeline.moderators import build_moderator, model_folder, pipeline_runner
from modaudit.reading.public import prepare_set
from modaudit.sets.source import load_source
from modaudit.sets.textset import TextSet

log = logging.getLogger(__name__)

REFERENCES = ("tfidf", "minilm", "detoxify-original")
_QUICK_ROWS = 14


def _fetched(name: str) -> TextSet:
    """Only `fetch` downloads, so that this stage reads nothing but its deps."""
    if not (source := load_source(name)).is_in(RAW):
        raise Unavailable(f"{name} was not fetched.")
    return prepare_set(name, source, RAW)


def _rows_about_hate(most: int | None) -> TextSet:
    """Each text of the checks that a moderator of hate is asked, once."""
    parts, open_set = [], cache(_fetched)
    for name, draw in DRAWS.items():
        try:
            if draw.harm in (HATE, HARMFUL):
                rows = draw.rows(name, open_set, most).rows
                parts.append(rows.assign(id=f"{name}/" + rows["id"])[["id", "text", "label"]])
        except Unavailable as error:
            log.warning("The check %s gets no references. %s", name, error)
    return TextSet("suite", pd.concat(parts).drop_duplicates("text").reset_index(drop=True), [HARMFUL])


def run(settings: AuditParams) -> None:
    asked = _rows_about_hate(_QUICK_ROWS if settings.size == "quick" else None)
    found: dict[str, Shipped] = {}
    with pipeline_runner() as runner:
        for name in (name for name in REFERENCES if name in settings.audit):
            if not (entry := specs.resolve(name, settings.moderators)).enabled:
                continue
            try:
                predictions = predict(runner, name, build_moderator(entry), asked)
            except Unavailable as error:
                if settings.strict:
                    raise
                log.warning("%s is no reference of the suite. %s", name, error)
                continue
            folder = model_folder(entry)
            trained_on = list(read_versioned(folder / "training.json")["trained_on"]) if folder else []
            about = {"spec": entry.spec, "classes": predictions.classes, "trained_on": trained_on}
            found[name] = predictions.rows.set_index(text_digests(asked.rows["text"])), about
    write_shipped(found)
