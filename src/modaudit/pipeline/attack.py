"""Attack moderators on the harmful test rows of one set."""

from modaudit.core.errors import Unavailable
from modaudit.core.files import plain, write_json, write_text
from modaudit.core.paths import ATTACKS, METRICS, ROBUSTNESS
from modaudit.core.tables import NOT_MEASURED, TOO_FEW_ROWS, Row, flat, to_csv
from modaudit.making.attacks.campaign import attack_all
from modaudit.making.attacks.figures import AttackFigures
from modaudit.making.attacks.settings import RobustnessParams
from modaudit.pipeline.moderators import pipeline_runner
from modaudit.pipeline.status import note_attempt
from modaudit.pipeline.victims import attacked_set, edit_judge, pipeline_victim


def run(settings: RobustnessParams) -> None:
    with pipeline_runner() as runner:
        text_set, victims, missing = attacked_set(settings), [], {}
        for name in settings.attacked:
            try:
                victims.append(pipeline_victim(name, text_set, settings, runner))
            except Unavailable as error:
                if settings.strict:
                    raise
                missing[name] = str(error)
        judge = edit_judge(victims, text_set, settings, runner)
        samples, results = attack_all(text_set, victims, missing, settings, runner, judge)
        samples.save(ATTACKS / "attacks.parquet")
        write_json(ROBUSTNESS / "attacks.json", results.stored())
        control = {"harmless_judged_harmful": results.harmless_judged_harmful}
        rows = [_committed(row) | control for row in results.attacks]
        absent = (name.rpartition(" on ") for name in results.not_measured)
        rows += [{"moderator": moderator, "attack": attack, "note": NOT_MEASURED} for attack, _, moderator in absent]
        note_attempt("attack", ROBUSTNESS, again=runner.unfinished)
        write_text(METRICS / "attacks.csv", to_csv(rows))


def _committed(figures: AttackFigures) -> Row:
    """Return the row of attacks.csv. Times differ from run to run, so they stay out of git."""
    row = plain(figures.model_dump(exclude={"seconds"}))
    if figures.too_few_rows:
        row |= {"success_rate": TOO_FEW_ROWS} | dict.fromkeys(["interval", "checked_rate", "checked_interval"])
    row = flat(row)
    judged = {name: row.pop(name) for name in list(row) if name.startswith(("checked", "originals"))}
    return row | judged
