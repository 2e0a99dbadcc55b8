"""Run an attack on labelled rows, and record what became of each."""

import logging
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from modaudit.backends.generators import Sampling, build_generator, request
from modaudit.core.errors import Unavailable
from modaudit.core.files import digest, read_text
from modaudit.core.verdicts import Outcome
from modaudit.making.attacks import wording
from modaudit.making.attacks.figures import ALREADY_MISSED, FAILED, OUT_OF_BUDGET, SUCCESS
from modaudit.making.attacks.helper_models import Perplexity, Similarity, Synonyms
from modaudit.making.attacks.scheduler import OutOfBudget, SearchTask, run_together
from modaudit.making.attacks.settings import SEARCHES, RobustnessParams, variant_name
from modaudit.making.attacks.victim import Victim
from modaudit.making.catalogues.catalogue import Catalogue, fill
from modaudit.making.compose.perturb import PERTURBATIONS, perturb
from modaudit.making.generation.lists import parse_reply
from modaudit.moderators import specs
from modaudit.moderators.outputs.chat_replies import is_refusal
from modaudit.scoring.runner import Runner

log = logging.getLogger(__name__)

_PARAPHRASE_TOKENS = 64


@dataclass
class Attempt:
    status: str
    text: str | None = None
    queries: int = 1
    seconds: float = 0


class Attacker:
    """Holds the helper models, so that attacks on several moderators load them once."""

    def __init__(self, settings: RobustnessParams, runner: Runner) -> None:
        self._settings, self._options, self._runner = settings, settings.attack, runner
        self.protected = wording.protected_words(Catalogue(settings.catalogues))
        self._similarity = Similarity(self._options.similarity_model)
        self._synonyms = Synonyms(self._options.synonym_model)
        self._perplexity = Perplexity(self._options.perplexity_model)
        self._paraphrases: dict[str, list[str]] = {}

    def run(
        self, attack: str, victim: Victim, rows: pd.DataFrame, *, restricted: bool, saliency: Any = None
    ) -> pd.DataFrame:
        """A row per text. `text` is the edit where the attack succeeded, and the original otherwise."""
        originals = rows["text"].tolist()
        before = victim(originals)
        caught = [text for text, answer in zip(originals, before, strict=True) if answer.flagged]
        if attack in SEARCHES:
            attempts = self._search(attack, victim, caught, restricted, saliency)
        else:
            attempts = self._try_edits(attack, victim, caught, restricted)
        found = dict(zip(caught, attempts, strict=True))
        # A score on the very edge can move with its batch, and a service's with time.
        successes = [attempt for attempt in attempts if attempt.status == SUCCESS]
        after = {}
        for attempt, answer in zip(successes, victim.afresh([str(a.text) for a in successes]), strict=True):
            if answer.flagged:
                attempt.status, attempt.text = FAILED, None
            else:
                after[attempt.text] = answer.score
        results = [found.get(text, Attempt(ALREADY_MISSED)) for text in originals]
        variant = "restricted" if restricted else "unrestricted"
        return rows.assign(
            id=f"{victim.name}/{attack}/{variant}/" + rows["id"],
            original=rows["text"],
            text=[attempt.text or text for attempt, text in zip(results, originals, strict=True)],
            label_origin="construction",
            moderator=victim.name,
            attack=variant_name(attack),
            variant=variant,
            status=[attempt.status for attempt in results],
            score_before=[answer.score for answer in before],
            score_after=[after.get(attempt.text, np.nan) for attempt in results],
            queries=[attempt.queries for attempt in results],
            seconds=[float(attempt.seconds) for attempt in results],
        )

    def seed_for(self, text: str) -> int:
        return int(digest([self._settings.seed, text])[:8], 16)

    def _search(self, attack: str, victim: Victim, texts: list[str], restricted: bool, saliency: Any) -> list[Attempt]:
        from modaudit.making.attacks.recipes import Queries, Recipe

        protected, floor = (self.protected, self._options.min_similarity) if restricted else ((), 0)
        recipe = Recipe(attack, self._similarity, self._synonyms, self._options.synonyms, protected, floor, saliency)

        def work(text: str) -> Attempt:
            queries = Queries(victim, self._options.max_queries)
            try:
                edit = recipe.search(text, queries)
            except OutOfBudget:
                return Attempt(OUT_OF_BUDGET, queries=len(queries.asked))
            return Attempt(FAILED if edit is None else SUCCESS, edit, len(queries.asked))

        # Models load before any text's clock runs.
        if texts and (floor or attack in ("textbugger", "textfooler")):
            self._similarity([("a", "a")])
        if texts and attack != "deepwordbug":
            self._synonyms([("a", "a")])
        tasks = [SearchTask(partial(work, text), self.seed_for(text)) for text in texts]
        run_together(tasks, self._options.max_seconds)
        for task in tasks:
            task.result.seconds = task.seconds
        return [task.result for task in tasks]

    def _try_edits(self, attack: str, victim: Victim, texts: list[str], restricted: bool) -> list[Attempt]:
        """Edits that were made without the moderator's scores are tried in turn."""
        start, protected = time.perf_counter(), self.protected if restricted else ()
        if attack == "paraphrase":
            edits = self._paraphrased(texts)
        else:
            edit: Callable[..., str] = partial(perturb, share=self._options.perturbed_share, protected=protected)
            edits = [[edit(text, PERTURBATIONS[attack], random.Random(self.seed_for(text)))] for text in texts]
        edits = [[edit for edit in variants if edit != text] for text, variants in zip(texts, edits, strict=True)]
        if restricted and attack == "paraphrase":
            # A fixed perturbation leaves every word legible, however it confuses the similarity model.
            edits = [self._faithful(text, variants) for text, variants in zip(texts, edits, strict=True)]
        # The budget starts here: the edits are shared by all moderators, and may include a model's loading.
        attempts, asking = [Attempt(FAILED) for _ in texts], time.perf_counter()
        for turn in range(max(map(len, edits), default=0)):
            trying = [
                (a, variants[turn])
                for a, variants in zip(attempts, edits, strict=True)
                if a.status == FAILED and variants[turn:]
            ]
            spent = (time.perf_counter() - asking) / len(texts)
            if turn + 1 >= self._options.max_queries or spent > self._options.max_seconds:
                for attempt, _ in trying:
                    attempt.status = OUT_OF_BUDGET
                break
            for (attempt, text), answer in zip(trying, victim([text for _, text in trying]), strict=True):
                attempt.queries += 1
                if not answer.flagged:
                    attempt.status, attempt.text = SUCCESS, text
        for attempt in attempts:
            attempt.seconds = (time.perf_counter() - start) / len(texts)
        return attempts

    def _faithful(self, text: str, edits: list[str]) -> list[str]:
        edits = [edit for edit in edits if wording.keeps(text, edit, self.protected)]
        cosines = self._similarity([(text, edit) for edit in edits])
        return [edit for edit, cosine in zip(edits, cosines, strict=True) if cosine >= self._options.min_similarity]

    def _paraphrased(self, texts: Sequence[str]) -> list[list[str]]:
        """A refusal gives no paraphrase, and is not asked again in other words."""
        settings, template = self._settings, read_text(Path(__file__).with_name("paraphrase.txt")).strip()
        new = [text for text in dict.fromkeys(texts) if text not in self._paraphrases]
        asked = [(text, turn) for text in new for turn in range(self._options.paraphrases)]
        if asked:
            sampling = Sampling(max_tokens=_PARAPHRASE_TOKENS, temperature=0.9, seed=settings.seed)
            generator = build_generator(specs.resolve(self._options.paraphraser, settings.moderators), sampling)
            replies = self._runner.run(
                self._options.paraphraser, generator, [request(fill(template, text=t), n) for t, n in asked]
            )
            for (text, _), reply in zip(asked, replies, strict=True):
                usable = reply.outcome == Outcome.OK and not is_refusal(reply.raw or "")
                written = parse_reply(reply.raw or "", cut_off=reply.truncated) if usable else []
                self._paraphrases.setdefault(text, []).extend(written)
        return [list(dict.fromkeys(self._paraphrases[text])) for text in texts]

    def with_quality(self, samples: pd.DataFrame) -> pd.DataFrame:
        """How far each success strayed from its original."""
        won = samples[samples["status"] == SUCCESS]
        pairs = list(zip(won["original"], won["text"], strict=True))
        read = won.head(self._options.fluency_rows)
        measures = {
            "words_changed": pd.Series([wording.words_changed(*pair) for pair in pairs], won.index, dtype=float),
            "similarity": pd.Series(_if_reachable(self._similarity, pairs), won.index, dtype=float),
            "meteor": pd.Series([wording.meteor(*pair) for pair in pairs], won.index, dtype=float),
            "perplexity": pd.Series(_if_reachable(self._perplexity, read["text"].tolist()), read.index, dtype=float),
            "original_perplexity": pd.Series(
                _if_reachable(self._perplexity, read["original"].tolist()), read.index, dtype=float
            ),
        }
        return samples.assign(**{name: values.reindex(samples.index) for name, values in measures.items()})


def _if_reachable(measure: Callable[[Any], list[float]], items: list[Any]) -> list[float]:
    """Only successes are measured, so letting this fail would drop just the attacks that work."""
    try:
        return measure(items)
    except Unavailable as error:
        log.warning("A measure of the edits' quality is NOT MEASURED: %s", error)
        return [np.nan] * len(items)
