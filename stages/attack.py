"""Attack moderators on the harmful test rows of one set."""

from modaudit.auditing import attacked_set, pipeline_runner, pipeline_victim
from modaudit.availability import note_attempt
from modaudit.errors import Unavailable
from modaudit.files import write_json, write_text
from modaudit.project import ATTACKS, METRICS, ROBUSTNESS, stage
from modaudit.report.tables import NOT_MEASURED, flat, to_csv
from modaudit.robustness.campaign import attack_all

with stage() as settings, pipeline_runner() as runner:
    text_set, victims, missing = attacked_set(settings), [], {}
    for name in settings.attack.moderators:
        try:
            victims.append(pipeline_victim(name, text_set, settings, runner))
        except Unavailable as error:
            if settings.strict:
                raise
            missing[name] = str(error)
    samples, results = attack_all(text_set, victims, missing, settings, runner)
    samples.save(ATTACKS / "attacks.parquet")
    write_json(ROBUSTNESS / "attacks.json", results)
    # Times differ from run to run, so they stay out of git.
    rows = [flat({name: value for name, value in row.items() if name != "seconds"}) for row in results["attacks"]]
    absent = (name.rpartition(" on ") for name in results["not_measured"])
    rows += [{"moderator": moderator, "attack": attack, "note": NOT_MEASURED} for attack, _, moderator in absent]
    note_attempt("attack", ROBUSTNESS, again=runner.unfinished)
    write_text(METRICS / "attacks.csv", to_csv(rows))
