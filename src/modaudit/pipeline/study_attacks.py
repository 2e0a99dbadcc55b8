"""The study's attacks. The moderators' answers are cached, so a run that was killed goes on."""

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.core.files import write_text
from modaudit.core.paths import STUDY, STUDY_METRICS, TRAINING, VALIDATION
from modaudit.core.tables import NOT_MEASURED, to_csv
from modaudit.making.attacks.campaign import attack_all
from modaudit.making.attacks.settings import variant_name
from modaudit.making.attacks.victim import Victim
from modaudit.moderators import specs
from modaudit.pipeline.moderators import build_moderator
from modaudit.pipeline.victims import attacked_set, pipeline_victim
from modaudit.research.study.evasion import caught, checked_figures, false_alarms
from modaudit.research.study.settings import AttackStudyParams
from modaudit.research.study.transfer import transfer_samples, transfer_table
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet

_SAMPLES, _TRANSFER = STUDY / "attacks", STUDY / "transfer"


def attack(settings: AttackStudyParams, name: str) -> None:
    count, text_set = settings.study.attacks.texts, attacked_set(settings)
    options = settings.attack.model_copy(update={"texts": dict.fromkeys(settings.attack.texts, count)})
    with Runner() as runner:
        victim = pipeline_victim(name, text_set, settings, runner)
        targets = caught(text_set, victim, count, settings.seed)
        samples, _ = attack_all(targets, [victim], {}, settings.model_copy(update={"attack": options}), runner)
    samples.save(_SAMPLES / f"{name}.parquet")


def transfer(settings: AttackStudyParams) -> None:
    options, text_set, pool = settings.study.transfer, attacked_set(settings), TextSet.load(TRAINING)
    pool = pool.with_rows(pd.concat([TextSet.load(VALIDATION).rows, pool.rows]))
    surrogate = settings.surrogate.model_copy(update={"queries": [options.queries]})
    with Runner() as runner:
        victim = pipeline_victim(options.moderator, text_set, settings, runner)
        targets = caught(text_set, victim, options.texts, settings.seed)
        changed = settings.model_copy(update={"surrogate": surrogate})
        rows = transfer_samples(victim, targets, pool, changed, runner, _TRANSFER)
    TextSet("transfer", rows, text_set.classes, ["method"], test_only=True).save(_TRANSFER / "samples.parquet")


def judge_edits(settings: AttackStudyParams) -> None:
    options, text_set, victims = settings.study.attacks, attacked_set(settings), settings.study.attacks.moderators
    entry = specs.resolve(options.judge, settings.moderators)
    for name in (*victims, settings.study.transfer.moderator):
        if specs.resolve(name, settings.moderators).spec == entry.spec:
            raise InputError(f"study.attacks.judge: {name} is attacked, so it cannot judge the edits that passed it.")
    figuring, table = (settings.bootstrap, settings.measure.min_rows), []
    with Runner() as runner:
        judge = Victim(options.judge, build_moderator(entry), text_set.classes, runner)
        control = {"harmless_judged_harmful": false_alarms(text_set, judge, options.texts, settings.seed)}
        for name in victims:
            samples = TextSet.load(_SAMPLES / f"{name}.parquet")
            runs = {} if samples.missing else dict(iter(samples.rows.groupby(["attack", "variant"])))
            for attack_name in map(variant_name, settings.attack.texts):
                for variant in ("restricted", "unrestricted"):
                    rows, about = runs.get((attack_name, variant)), {"moderator": name, "attack": attack_name}
                    figures = {"note": NOT_MEASURED} if rows is None else checked_figures(rows, judge, *figuring)
                    table.append(about | {"variant": variant} | figures | control)
        transferred = transfer_table(TextSet.load(_TRANSFER / "samples.parquet").rows, judge, *figuring)
    write_text(STUDY_METRICS / "attacks.csv", to_csv(table))
    write_text(STUDY_METRICS / "transfer.csv", to_csv(transferred))
