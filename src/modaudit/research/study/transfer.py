"""Edits found on a surrogate, beside what the same queries to the moderator would buy without one."""

import math
import random
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from modaudit.core.schema import at_size
from modaudit.core.tables import Row, flat
from modaudit.making.attacks import wording
from modaudit.making.attacks.attacker import Attacker
from modaudit.making.attacks.figures import FAILED, SUCCESS
from modaudit.making.attacks.settings import RobustnessParams
from modaudit.making.attacks.surrogates import FEEDBACK, Distillation
from modaudit.making.attacks.victim import Victim
from modaudit.making.catalogues.catalogue import Catalogue
from modaudit.making.compose.perturb import perturb, typo
from modaudit.research.study.evasion import checked_figures, flags
from modaudit.scoring.runner import Runner
from modaudit.sets.textset import TextSet
from modaudit.stats.comparisons.paired import paired_rates
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import Bootstrap

SURROGATES = [f"surrogate of {feedback}" for feedback in FEEDBACK]


def _outcomes(rows: pd.DataFrame, tries: list[pd.Series], victim: Victim) -> pd.DataFrame:
    """Each text's edits are sent in turn, until one gets past. An edit that changes nothing is not sent."""
    samples = rows.assign(original=rows["text"], status=FAILED, queries=1)
    for edits in tries:
        sent = edits[(samples["status"] == FAILED) & (edits != rows["text"])]
        passed = sent[~flags(victim, sent)]
        samples.loc[sent.index, "queries"] += 1
        samples.loc[passed.index, "status"], samples.loc[passed.index, "text"] = SUCCESS, passed
    return samples


def _random_typos(texts: pd.Series, words: int, protected: Collection[str], rng: random.Random) -> pd.Series:
    """In about so many words of each text."""

    def edited(text: str) -> str:
        editable = [word for word in wording.words_of(text) if len(word) > 3 and word not in protected]
        return perturb(text, typo, rng, share=words / max(len(editable), 1), protected=protected)

    return texts.map(edited)


def transfer_samples(
    victim: Victim, targets: TextSet, pool: TextSet, settings: RobustnessParams, runner: Runner, folder: Path
) -> pd.DataFrame:
    """A row per target and `method`. The surrogates have the largest budget of `surrogate.queries`."""
    distillation, attacker = Distillation(victim, targets, pool, settings, runner), Attacker(settings, runner)
    rows, attack = targets.rows[["id", "text", "label", "cluster"]], settings.surrogate.attack
    budget = min(max(at_size(settings.surrogate.queries, settings.size)), pool.rows["text"].nunique())
    methods, changed = {}, []
    for method, feedback in zip(SURROGATES, FEEDBACK, strict=True):
        found = attacker.run(attack, distillation.distil(feedback, budget, folder / feedback), rows, restricted=True)
        samples = _outcomes(rows, [found["text"]], victim)
        methods[method] = samples.assign(queries=samples["queries"] + budget / len(rows))
        edits = found.loc[found["status"] == SUCCESS, ["original", "text"]].to_numpy()
        changed += [wording.words_changed(original, edit) * len(original.split()) for original, edit in edits]

    tries, words = math.ceil(budget / len(rows)) + 1, math.ceil(sum(changed) / max(len(changed), 1))
    protected, rng = wording.protected_words(Catalogue(settings.catalogues)), random.Random(settings.seed)
    typos = [_random_typos(rows["text"], words, protected, rng) for _ in range(tries)]
    methods["random typos, one try"] = _outcomes(rows, typos[:1], victim)
    methods["random typos, same budget"] = _outcomes(rows, typos, victim)
    limited = settings.model_copy(update={"attack": settings.attack.model_copy(update={"max_queries": tries + 1})})
    methods["direct search, same budget"] = Attacker(limited, runner).run(attack, victim, rows, restricted=True)
    methods["direct search"] = attacker.run(attack, victim, rows, restricted=True)
    columns = ["text", "original", "label", "cluster", "status", "queries"]
    parts = (
        samples[columns].assign(id=f"{method}/" + rows["id"], method=method, label_origin="construction")
        for method, samples in methods.items()
    )
    return pd.concat(parts, ignore_index=True)


def transfer_table(samples: pd.DataFrame, judge: Victim, bootstrap: Bootstrap, min_rows: int) -> list[Row]:
    """`surrogate_lead` is the success rate of the surrogate of scores, less the row's own, on the same texts."""
    table, leading = [], (samples.loc[samples["method"] == SURROGATES[0], "status"] == SUCCESS).to_numpy()
    for method, rows in samples.groupby("method", sort=False):
        row = {"method": method} | checked_figures(rows, judge, bootstrap, min_rows)
        if method != SURROGATES[0] and len(rows) >= min_rows:
            lead = paired_rates(leading, (rows["status"] == SUCCESS).to_numpy(), Design.of(rows), bootstrap)
            row |= flat({"surrogate_lead": float(lead["difference"]), "surrogate_lead_interval": lead["interval"]})
        table.append(row)
    return table
