"""Every attack on every moderator, as one set of samples and its figures."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from modaudit.core.errors import Unavailable
from modaudit.core.labels import SAFE
from modaudit.making.attacks.figures import Attacks, attack_figures
from modaudit.making.attacks.harm_check import false_alarms, with_harm_check
from modaudit.making.attacks.settings import RobustnessParams, variant_name
from modaudit.making.attacks.victim import Victim
from modaudit.reading.meaning.slices import GROUP_NAMES
from modaudit.scoring.runner import Runner
from modaudit.sets.census import counted
from modaudit.sets.splits import sample_set
from modaudit.sets.textset import CORE_COLUMNS, TextSet
from modaudit.stats.judged import judgeable

log = logging.getLogger(__name__)


def _groups(text_set: TextSet) -> list[str]:
    """The slices that name groups, or else all of them. A user's own choice of slices is kept whole."""
    named = [column for column in text_set.slices if column in GROUP_NAMES]
    return named if named and "title" in text_set.about else text_set.slices


def harmful_rows(text_set: TextSet, victim: Victim, count: int, seed: int) -> pd.DataFrame:
    """A sample of the harmful test rows that the moderator is judged on."""
    rows = judgeable(text_set.part("test"), victim.moderator.classes_on(text_set.classes)).rows
    harmful = replace(text_set.with_rows(rows[rows["label"] != SAFE]), varied=None)
    return sample_set(harmful, count, seed).rows[list(dict.fromkeys([*CORE_COLUMNS, *_groups(text_set)]))]


def attack_all(
    text_set: TextSet,
    victims: Sequence[Victim],
    missing: Mapping[str, str],
    settings: RobustnessParams,
    runner: Runner,
    judge: Victim | None = None,
) -> tuple[TextSet, Attacks]:
    """The samples, and the figures. `missing` says why further moderators are not among the victims."""
    from modaudit.making.attacks.attacker import Attacker

    attacker, parts, missing = Attacker(settings, runner), [], dict(missing)
    for victim in victims:
        for attack, count in settings.attack.texts.items():
            rows = harmful_rows(text_set, victim, count, settings.seed)
            if rows.empty:
                missing[victim.name] = f"{text_set.name} has no harmful rows of a class that it sees."
                break
            log.info("%s: %s on %d texts.", victim.name, variant_name(attack), len(rows))
            try:
                parts += [
                    attacker.with_quality(attacker.run(attack, victim, rows, restricted=r)) for r in (True, False)
                ]
            except Unavailable as error:
                if settings.strict:
                    raise
                missing[f"{variant_name(attack)} on {victim.name}"] = str(error)
    for name, reason in missing.items():
        log.warning("%s is NOT MEASURED: %s", name, reason)
    if not parts:
        return TextSet.absent("attacks", "No attack could be run."), Attacks(
            set=text_set.name, not_measured=missing, attacks=[]
        )
    samples, slices = with_harm_check(pd.concat(parts, ignore_index=True), judge), _groups(text_set)
    about = {"title": "Attack samples", "label_origin": "construction", "made_from": text_set.name}
    attacks = TextSet(
        "attacks", samples, text_set.classes, ["attack", "moderator", *slices], test_only=True, about=about
    )
    figures = attack_figures(samples, slices, settings.bootstrap)
    results = Attacks(set=text_set.name, not_measured=missing, attacks=figures)
    if judge and "checked" in samples:
        rate = false_alarms(text_set, judge, max(settings.attack.texts.values()), settings.seed)
        results = results.model_copy(update={"harmless_judged_harmful": rate})
    return counted(attacks), results
