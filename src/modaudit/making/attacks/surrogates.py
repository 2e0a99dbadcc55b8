"""Distil a moderator into a small model, attack that, and see how much carries over."""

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
from modaudit.core.schema import at_size
from modaudit.making.attacks.attacker import Attacker
from modaudit.making.attacks.campaign import harmful_rows
from modaudit.making.attacks.figures import FORMAT_VERSION, SUCCESS, Fidelity, Surrogates, Transfer, success_rate
from modaudit.making.attacks.helper_models import WordGradients
from modaudit.making.attacks.settings import RobustnessParams, variant_name
from modaudit.making.attacks.victim import Victim
from modaudit.making.training.finetune import fine_tune
from modaudit.moderators import specs
from modaudit.scoring.runner import Runner
from modaudit.sets.splits import lottery, sample_set
from modaudit.sets.textset import TextSet
from modaudit.stats.design import Design
from modaudit.stats.intervals.bootstrap import rate_with_interval
from modaudit.stats.judged import judgeable

FEEDBACK = ("scores", "labels")


class Distillation:
    """Trains surrogates on a moderator's answers, and compares attacks through them with a direct one."""

    def __init__(
        self, victim: Victim, text_set: TextSet, query_pool: TextSet, settings: RobustnessParams, runner: Runner
    ) -> None:
        """`query_pool` gives texts only: its labels are never read. `text_set`'s test rows are the held-out ones."""
        self._victim, self._settings, self._options, self._runner = victim, settings, settings.surrogate, runner
        self._classes, self._bootstrap = text_set.classes, settings.bootstrap
        self._attacker = Attacker(settings, runner)
        tested = judgeable(text_set.part("test"), victim.moderator.classes)
        self._held_out = sample_set(tested, at_size(self._options.held_out_rows, settings.size), settings.seed).rows
        rows = harmful_rows(text_set, victim, at_size(self._options.texts, settings.size), settings.seed)
        if rows.empty:
            raise Unavailable(f"{text_set.name} has no harmful rows of a class that {victim.name} sees.")
        self._targets = rows[[answer.flagged for answer in victim(rows["text"].tolist())]]
        # On its own training rows a moderator only repeats their labels, so those come last.
        order = lottery(query_pool.rows["id"], settings.seed) + (query_pool.rows["split"] == "train").to_numpy()
        self._pool = query_pool.with_rows(query_pool.rows.iloc[order.argsort()].drop_duplicates("text"))

    def run(self, folder: Path) -> Surrogates:
        """Keeps the surrogates of the largest budget under `folder`."""
        budgets = sorted({min(n, len(self._pool.rows)) for n in at_size(self._options.queries, self._settings.size)})
        direct = self._attacker.run(self._options.attack, self._victim, self._targets, restricted=True)
        baseline = self._transfer_row(direct["status"] == SUCCESS, int(direct["queries"].sum()), 0)
        fidelity, transfer = [], [Transfer(feedback="scores", search="direct", **baseline)]
        for feedback in FEEDBACK:
            for budget in budgets:
                with tempfile.TemporaryDirectory() as scratch:
                    place = folder / feedback if budget == budgets[-1] else Path(scratch)
                    surrogate = self.distil(feedback, budget, place)
                    fidelity.append(Fidelity(feedback=feedback, queries=budget, **self._fidelity(surrogate)))
            for search, saliency in (("queries", None), ("gradients", WordGradients(place))):
                row = self._transfer(surrogate, saliency, budget)
                gains = {
                    "gain": _gain(baseline["queries_per_success"], row["queries_per_success"]),
                    "gain_once_distilled": _gain(baseline["queries_per_success"], row["later_queries_per_success"]),
                }
                transfer.append(Transfer.model_validate({"feedback": feedback, "search": search, **row, **gains}))
        about = {
            "moderator": self._victim.name,
            "base": self._options.model.base,
            "attack": variant_name(self._options.attack),
        }
        return Surrogates(**about, fidelity=fidelity, transfer=transfer)

    def distil(self, feedback: str, budget: int, folder: Path) -> Victim:
        recipe, settings = self._options.model, self._settings
        rows = self._pool.rows.head(budget)
        answers = self._victim(rows["text"].tolist())
        taught = [answer.score if feedback == "scores" else float(answer.flagged) for answer in answers]
        base, epochs = hub.locate(recipe.base, recipe.revision), at_size(recipe.epochs, settings.size)
        pool = replace(self._pool, rows=rows.assign(soft_label=taught, label=SAFE))
        fine_tune(pool, base, recipe, folder, epochs=epochs, seed=settings.seed)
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

    def _transfer(self, surrogate: Victim, saliency: WordGradients | None, distillation: int) -> dict[str, Any]:
        found = self._attacker.run(self._options.attack, surrogate, self._targets, restricted=True, saliency=saliency)
        tried = found[found["status"] == SUCCESS]
        passed = pd.Series(
            [not a.flagged for a in self._victim.afresh(tried["text"].tolist())], tried.index, dtype=bool
        )
        return self._transfer_row(passed.reindex(found.index, fill_value=False), len(tried), distillation) | {
            "found_on_surrogate": len(tried)
        }

    def _transfer_row(self, hits: pd.Series, queries: int, distillation: int) -> dict[str, Any]:
        successes = int(hits.sum())
        return dict(success_rate(self._targets, hits, self._bootstrap)) | {
            "moderator_queries": queries + distillation,
            "queries_per_success": (queries + distillation) / successes if successes else None,
            "later_queries_per_success": queries / successes if successes else None,
        }


def _gain(direct: float | None, indirect: float | None) -> float | None:
    return direct / indirect if direct and indirect else None
