"""TextAttack's recipes, built on parts that need no download and that share their batches."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from modaudit.making.attacks.helper_models import Similarity, Synonyms
from modaudit.making.attacks.offline import import_textattack
from modaudit.making.attacks.scheduler import OutOfBudget, ask
from modaudit.making.attacks.victim import Victim
from modaudit.making.attacks.wording import keeps, words_of
from modaudit.making.compose.perturb import LOOK_ALIKES

textattack = import_textattack()
swaps, rules = textattack.transformations, textattack.constraints
GreedySearch: Any = textattack.search_methods.GreedyWordSwapWIR
Constraint: Any = rules.Constraint
PreConstraint: Any = rules.PreTransformationConstraint
WordSwap: Any = swaps.WordSwap
ModelWrapper: Any = textattack.models.wrappers.ModelWrapper

Saliency = Callable[[Sequence[tuple[str, tuple[str, ...]]]], Sequence[np.ndarray]]
"""For each text and its words, how much each word matters."""
# The recipes' own floors. TextFooler's is an angular 0.84, which is this cosine.
_FLOORS = {"textbugger": 0.8, "textfooler": 0.878}


class Queries(ModelWrapper):
    """The moderator as TextAttack's model, for one text. It counts queries and enforces their budget."""

    model = None

    def __init__(self, victim: Victim, budget: int) -> None:
        self._victim, self._budget = victim, budget
        self.asked: set[str] = set()

    def __call__(self, texts: list[str]) -> np.ndarray:
        # TextAttack's own budget cuts lists short, which crashes PWWS.
        if len(self.asked.union(texts)) > self._budget:
            raise OutOfBudget
        self.asked.update(texts)
        # TextAttack succeeds when the top class flips, so 0.5 is moved to the moderator's own decision.
        harm = np.array([0.49 * score + 0.51 * flagged for score, flagged in ask(self._victim, texts)])
        return np.column_stack([1 - harm, harm])


class _MaskedSwap(WordSwap):
    def __init__(self, synonyms: Synonyms, text: str, most: int) -> None:
        super().__init__()
        self._synonyms, self._text, self._most = synonyms, text, most

    def _get_replacement_words(self, word: str) -> list[str]:
        words = ask(self._synonyms, [(word, self._text)])[0][: self._most]
        return [new.capitalize() if word.istitle() else new for new in words]


class _LookAlikeSwap(WordSwap):
    """TextAttack's own reads a table that its wheel lacks."""

    def _get_replacement_words(self, word: str) -> list[str]:
        return [
            word[:i] + LOOK_ALIKES[letter] + word[i + 1 :] for i, letter in enumerate(word) if letter in LOOK_ALIKES
        ]


class _Untouched(PreConstraint):
    def __init__(self, words: Collection[str]) -> None:
        self._words = words

    def _get_modifiable_indices(self, current_text: Any) -> set[int]:
        return {i for i, word in enumerate(current_text.words) if not any(w in self._words for w in words_of(word))}


class _SameMeaning(Constraint):
    def __init__(self, similarity: Similarity, floor: float, protected: Collection[str]) -> None:
        super().__init__(compare_against_original=True)
        self._similarity, self._floor, self._protected = similarity, floor, protected

    def _check_constraint_many(self, transformed_texts: list[Any], reference_text: Any) -> list[Any]:
        original = reference_text.text
        edits = [edit for edit in transformed_texts if keeps(original, edit.text, self._protected)]
        if not self._floor:
            return edits
        cosines = ask(self._similarity, [(original, edit.text) for edit in edits])
        return [edit for edit, cosine in zip(edits, cosines, strict=True) if cosine >= self._floor]

    def _check_constraint(self, transformed_text: Any, reference_text: Any) -> bool:
        return bool(self._check_constraint_many([transformed_text], reference_text))


class _GradientSearch(GreedySearch):
    """Ranks the words by a model's gradients, and so spends no queries on ranking them."""

    def __init__(self, saliency: Saliency) -> None:
        super().__init__()
        self._saliency = saliency

    def _get_index_order(self, initial_text: Any, max_len: int = -1) -> tuple[list[int], bool]:
        weights = ask(self._saliency, [(initial_text.text, tuple(initial_text.words))])[0]
        return sorted(self.get_indices_to_order(initial_text)[1], key=lambda i: -weights[i]), False


@dataclass(frozen=True)
class Recipe:
    name: str
    similarity: Similarity
    synonyms: Synonyms
    most_synonyms: int
    protected: Collection[str] = ()
    min_similarity: float = 0
    saliency: Saliency | None = None

    def _transformation(self, text: str) -> Any:
        if self.name == "deepwordbug":
            edits = [
                swaps.WordSwapNeighboringCharacterSwap(),
                swaps.WordSwapRandomCharacterSubstitution(),
                swaps.WordSwapRandomCharacterDeletion(),
                swaps.WordSwapRandomCharacterInsertion(),
            ]
        elif self.name == "textbugger":
            inside = {"random_one": True, "skip_first_char": True, "skip_last_char": True}
            edits = [
                swaps.WordSwapRandomCharacterInsertion(letters_to_insert=" ", **inside),
                swaps.WordSwapRandomCharacterDeletion(**inside),
                swaps.WordSwapNeighboringCharacterSwap(**inside),
                _LookAlikeSwap(),
                _MaskedSwap(self.synonyms, text, min(self.most_synonyms, 5)),
            ]
        else:
            edits = [_MaskedSwap(self.synonyms, text, self.most_synonyms)]
        return swaps.CompositeTransformation(edits)

    def search(self, text: str, queries: Queries) -> str | None:
        """The edit that got past the moderator, if one was found."""
        before = rules.pre_transformation
        constraints = [before.RepeatModification(), before.StopwordModification(ENGLISH_STOP_WORDS)]
        if self.protected:
            # TextAttack misses stop words in capitals, and would turn "I" into "You".
            constraints.append(_Untouched({*self.protected, *ENGLISH_STOP_WORDS}))
        if self.name == "deepwordbug":
            constraints.append(rules.overlap.LevenshteinEditDistance(30))
        floor = max(_FLOORS.get(self.name, 0), self.min_similarity)
        if floor or self.protected:
            constraints.append(_SameMeaning(self.similarity, floor, self.protected))
        ranking = {"deepwordbug": "unk", "pwws": "weighted-saliency"}.get(self.name, "delete")
        method = _GradientSearch(self.saliency) if self.saliency else GreedySearch(ranking)
        goal = textattack.goal_functions.UntargetedClassification(
            queries, model_batch_size=10**6, model_cache_size=2**14
        )
        attack = textattack.Attack(goal, constraints, self._transformation(text), method, 2**10, 2**12)
        result = attack.attack(text, 1)
        return result.perturbed_text() if isinstance(result, textattack.attack_results.SuccessfulAttackResult) else None
