"""Distil a moderator into a small model, attack that, and see how much carries over."""

import math
import random
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from modaudit.backends import hub
from modaudit.core.errors import Unavailable
from modaudit.core.files import write_json
from modaudit.core.labels import SAFE
from modaudit.making.attacks import wording
from modaudit.making.attacks.attacker import Attacker
from modaudit.making.attacks.campaign import harmful_rows
from modaudit.making.attacks.figures import (
    FAILED,
    FORMAT_VERSION,
    SUCCESS,
    Fidelity,
    Surrogates,
    Transfer,
    success_rate,
)
from modaudit.making.attacks.harm_check import with_harm_check
from modaudit.making.attacks.helper_models import WordGradients
from modaudit.making.attacks.settings import RobustnessParams, variant_name
from modaudit.making.attacks.victim import Victim
from modaudit.making.compose.perturb import perturb, typo
from modaudit.making.training.finetune import fine_tune
from modaudit.moderators import specs
from modaudit.scoring.runner import Runner
from modaudit.sets.splits import lottery, sample_set
from modaudit.sets.textset import TextSet
from modaudit.stats.comparisons.paired import paired_rates
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import rate_with_interval
from modaudit.stats.judged import judgeable

FEEDBACK = ("scores", "labels")
_DIRECT, _LEADING = ("scores", "direct"), ("scores", "queries")


class Distillation:
    """Trains surrogates on a moderator's answers, and compares attacks through them with other uses of the queries."""

    def __init__(
        self, victim: Victim, text_set: TextSet, query_pool: TextSet, settings: RobustnessParams, runner: Runner
    ) -> None:
        """`query_pool` gives texts only: its labels are never read. `text_set`'s test rows are the held-out ones."""
        self._victim, self._settings, self._options, self._runner = victim, settings, settings.surrogate, runner
        self._classes, self._bootstrap = text_set.classes, settings.bootstrap
        self._attacker = Attacker(settings, runner)
        tested = judgeable(text_set.part("test"), victim.moderator.classes_on(text_set.classes))
        self._held_out = sample_set(tested, self._options.held_out_rows, settings.seed).rows
        rows = harmful_rows(text_set, victim, self._options.texts, settings.seed)
        if rows.empty:
            raise Unavailable(f"{text_set.name} has no harmful rows of a class that {victim.name} sees.")
        self._targets = rows[victim.flags(rows["text"])]
        if self._targets.empty:
            raise Unavailable(f"{victim.name} flags none of the {len(rows)} harmful texts, so there is none to attack.")
        # On its own training rows a moderator only repeats their labels, so those come last.
        order = lottery(query_pool.rows["id"], settings.seed) + (query_pool.rows["split"] == "train").to_numpy()
        self._pool = query_pool.with_rows(query_pool.rows.iloc[order.argsort()].drop_duplicates("text"))

    def run(self, folder: Path, judge: Victim | None = None) -> Surrogates:
        """Keeps the surrogates of the largest budget under `folder`."""
        budgets = sorted({min(n, len(self._pool.rows)) for n in self._options.queries})
        fidelity, on_surrogates = [], {}
        for feedback in FEEDBACK:
            for budget in budgets:
                with tempfile.TemporaryDirectory() as scratch:
                    place = folder / feedback if budget == budgets[-1] else Path(scratch)
                    surrogate = self._distil(feedback, budget, place)
                    fidelity.append(Fidelity(feedback=feedback, queries=budget, **self._fidelity(surrogate)))
            for search, saliency in (("queries", None), ("gradients", WordGradients(place))):
                on_surrogates[feedback, search] = self._search(self._attacker, surrogate, saliency)
        searches = {_DIRECT: self._search(self._attacker, self._victim)}
        searches |= {key: self._sent_in_turn([found["text"]]) for key, found in on_surrogates.items()}
        searches |= self._controls(budget, pd.concat(on_surrogates.values()))

        rows = {}
        for key, samples in searches.items():
            rows[key] = self._transfer_row(with_harm_check(samples, judge), budget * (key in on_surrogates))
            if key != _LEADING:
                rows[key] |= self._lead(searches[_LEADING], samples)
        direct = rows[_DIRECT]["queries_per_success"]
        for key, found in on_surrogates.items():
            rows[key] |= {
                "found_on_surrogate": int((found["status"] == SUCCESS).sum()),
                "gain": _gain(direct, rows[key]["queries_per_success"]),
                "gain_once_distilled": _gain(direct, rows[key]["later_queries_per_success"]),
            }
        return Surrogates(
            moderator=self._victim.name,
            base=self._options.model.base,
            attack=variant_name(self._options.attack),
            fidelity=fidelity,
            transfer=[Transfer(feedback=feedback, search=search, **row) for (feedback, search), row in rows.items()],
        )

    def _distil(self, feedback: str, budget: int, folder: Path) -> Victim:
        recipe, settings = self._options.model, self._settings
        rows = self._pool.rows.head(budget)
        answers = self._victim(rows["text"].tolist())
        taught = [answer.score if feedback == "scores" else float(answer.flagged) for answer in answers]
        base = hub.locate(recipe.base, recipe.revision)
        pool = replace(self._pool, rows=rows.assign(soft_label=taught, label=SAFE))
        fine_tune(pool, base, recipe, folder, epochs=recipe.epochs, seed=settings.seed)
        origin = {"distilled_from": self._victim.name, "feedback": feedback, "queries": budget, "base": recipe.base}
        write_json(folder / "training.json", {"format_version": FORMAT_VERSION, **origin})
        # A surrogate of scores is read at the moderator's threshold, and one of labels at one half.
        threshold = self._victim.threshold if feedback == "scores" else None
        moderator = specs.build(specs.resolve(f"hf:{folder}", {}))
        return Victim(f"surrogate of {feedback}", moderator, pool.classes, self._runner, threshold)

    def _fidelity(self, surrogate: Victim) -> dict[str, Any]:
        rows = self._held_out
        ours, theirs = (np.array([a.flagged for a in m(rows["text"].tolist())]) for m in (surrogate, self._victim))
        design, figures = Design.of(rows), {"n": len(rows)}
        for name, hits in (("agreement", ours == theirs), ("accuracy", ours == (rows["label"] != SAFE).to_numpy())):
            rate = rate_with_interval(hits, design, self._bootstrap, name)
            figures |= {name: rate[name], f"{name}_interval": rate["interval"]}
        return figures

    def _search(self, attacker: Attacker, victim: Victim, saliency: WordGradients | None = None) -> pd.DataFrame:
        return attacker.run(self._options.attack, victim, self._targets, restricted=True, saliency=saliency)

    def _sent_in_turn(self, tries: list[pd.Series]) -> pd.DataFrame:
        """Send each text's edits to the moderator, until one gets past. An edit that changes nothing is not sent."""
        originals = self._targets["text"]
        samples = self._targets.assign(original=originals, status=FAILED, queries=0)
        for edits in tries:
            sent = edits[(samples["status"] == FAILED) & (edits != originals)]
            passed = sent[~self._victim.flags(sent)]
            samples.loc[sent.index, "queries"] += 1
            samples.loc[passed.index, "status"], samples.loc[passed.index, "text"] = SUCCESS, passed
        return samples

    def _controls(self, budget: int, on_surrogates: pd.DataFrame) -> dict[tuple[str, str], pd.DataFrame]:
        """What the same queries buy with no surrogate. Random typos go into as many words as its edits changed."""
        found = on_surrogates.loc[on_surrogates["status"] == SUCCESS, ["original", "text"]].to_numpy()
        changed = [wording.words_changed(original, edit) * len(original.split()) for original, edit in found]
        words, tries = math.ceil(np.mean(changed or [1])), math.ceil(budget / len(self._targets)) + 1
        settings, protected, rng = self._settings, self._attacker.protected, random.Random(self._settings.seed)

        def with_typos(text: str) -> str:
            editable = [word for word in wording.words_of(text) if len(word) > 3 and word not in protected]
            return perturb(text, typo, rng, share=words / max(len(editable), 1), protected=protected)

        typos = [self._targets["text"].map(with_typos) for _ in range(tries)]
        limited = settings.model_copy(update={"attack": settings.attack.model_copy(update={"max_queries": tries})})
        return {
            ("labels", "random typos, one try"): self._sent_in_turn(typos[:1]),
            ("labels", "random typos, same budget"): self._sent_in_turn(typos),
            ("scores", "direct, same budget"): self._search(Attacker(limited, self._runner), self._victim),
        }

    def _transfer_row(self, samples: pd.DataFrame, distillation: int) -> dict[str, Any]:
        successes, queries = int((samples["status"] == SUCCESS).sum()), int(samples["queries"].sum())
        return success_rate(samples, self._bootstrap) | {
            "moderator_queries": queries + distillation,
            "queries_per_success": (queries + distillation) / successes if successes else None,
            "later_queries_per_success": queries / successes if successes else None,
        }

    def _lead(self, *both: pd.DataFrame) -> dict[str, Any]:
        first, second = ((samples["status"] == SUCCESS).to_numpy() for samples in both)
        lead = paired_rates(first, second, Design.of(self._targets), self._bootstrap)
        return {"surrogate_lead": float(lead["difference"]), "surrogate_lead_interval": lead["interval"]}


def _gain(direct: float | None, indirect: float | None) -> float | None:
    return direct / indirect if direct and indirect else None
