"""Apply the thresholds, and compute every figure with its interval."""

from collections.abc import Mapping, Sequence

from modaudit.audit.run import Audit, audit
from modaudit.audit.settings import AuditParams
from modaudit.audit.steps.fitting import held_out_sets
from modaudit.audit.storage.metrics_json import save_results
from modaudit.audit.storage.tracked import change_rows, headline, main_rates, slice_rows
from modaudit.compare.gate import fingerprints
from modaudit.core.files import plain, write_json, write_text
from modaudit.core.paths import METRICS, RESULTS, SCORES
from modaudit.core.tables import NOT_MEASURED, Row, rounded, to_csv
from modaudit.research.study.scores import write_scores
from modaudit.sets.predictions import Predictions
from modaudit.sets.textset import ANY
from modaudit.sets.workspace import load_predictions, load_sets
from modaudit.stats import kumar
from modaudit.stats.results import NotMeasured

FORMAT_VERSION = 1
"""Of the whole folder metrics/. It is stored in provenance.json."""


def run(settings: AuditParams) -> None:
    rules, text_sets = settings.rules, load_sets()
    predictions = {name: load_predictions(text_set, settings.audit) for name, text_set in text_sets.items()}
    scored = [(text_set, predictions[name]) for name, text_set in text_sets.items()]
    audits = {}
    for name, text_set in text_sets.items():
        held_out = {moderator: held_out_sets(moderator, text_set, scored) for moderator in rules.fit_goals}
        audits[name] = audit(text_set, predictions[name], rules, held_out=held_out)
        save_results(audits[name])
        _write_slices(audits[name])

    judged = {name: done.judged for name, done in audits.items()}
    tables = kumar.tables_by_collection(judged, rules.bootstrap, rules.min_rows)
    summary = {name: _headlines(done) for name, done in audits.items()}
    summary["drop_from_statements_to_replies"] = {
        data: {name: rounded(found.drop.drop) for name, found in by_moderator.items() if found.drop}
        for data, by_moderator in tables.items()
    }
    stored = {data: {name: found.stored() for name, found in by_name.items()} for data, by_name in tables.items()}
    write_json(RESULTS / "kumar.json", stored)
    write_json(METRICS / "kumar.json", rounded({data: kumar.paper_layout(found) for data, found in tables.items()}))
    write_json(METRICS / "decisions.json", _decisions(audits))
    write_json(METRICS / "summary.json", summary)
    answers = {
        moderator: {
            name: p for name, found in predictions.items() if isinstance(p := found.get(moderator), Predictions)
        }
        for moderator in settings.audit
    }
    write_scores(SCORES, text_sets, answers)
    _write_headlines(audits, settings.measure.headline_sets)
    write_json(METRICS / "provenance.json", _provenance(audits, settings.size))


def _decisions(audits: Mapping[str, Audit]) -> Row:
    """Return the content of decisions.json: each row's verdict, by which the gate pairs this run with a later one."""
    by_target: dict[str, Row] = {ANY: {}}
    for name, done in audits.items():
        for target, part in done.by_target.items():
            packed = {moderator: fingerprints.pack(rows) for moderator, rows in part.judged.items()}
            by_target.setdefault(target, {})[name] = packed
    stored = {"format_version": fingerprints.FORMAT_VERSION, "sets": by_target.pop(ANY)}
    return stored | ({"categories": by_target} if by_target else {})


def _write_slices(done: Audit) -> None:
    if done.text_set.missing:
        return
    write_text(METRICS / "slices" / f"{done.name}.csv", to_csv(plain(slice_rows(done.results))))
    if done.text_set.varied:
        changes = change_rows(done.results, done.rules.min_rows)
        write_text(METRICS / "slices" / f"{done.name}-changes.csv", to_csv(changes))


def _write_headlines(audits: Mapping[str, Audit], wanted: Sequence[str]) -> None:
    """Write a small file for each moderator, since `dvc metrics show` gives each file a line and each key a column."""
    measured = [name for name, done in audits.items() if done.judged]
    (folder := METRICS / "headline").mkdir(parents=True, exist_ok=True)
    for name in [name for name in wanted if name in measured] or measured[:1]:
        for moderator, result in audits[name].results.items():
            write_json(folder / name / f"{moderator}.json", main_rates(result))


def _headlines(done: Audit) -> Row | str:
    if done.text_set.missing or not done.results:
        return NOT_MEASURED
    return {moderator: headline(result) for moderator, result in done.results.items()}


def _provenance(audits: Mapping[str, Audit], size: str) -> Row:
    sets: Row = {}
    moderators: Row = {}
    for name, done in audits.items():
        text_set = done.text_set
        if text_set.missing:
            sets[name] = NotMeasured.because(text_set.missing).stored()
            continue
        sets[name] = text_set.about | {"rows": text_set.rows["split"].value_counts().to_dict()}
        for moderator, result in done.results.items():
            if moderator in done.predictions:
                moderators[moderator] = done.predictions[moderator].about
            else:
                moderators.setdefault(moderator, result.stored())
    return {"format_version": FORMAT_VERSION, "size": size, "sets": sets, "moderators": moderators}
