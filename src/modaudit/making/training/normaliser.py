"""A Unicode normaliser that lives inside the tokenizer, so that plain Transformers applies it."""

from typing import Any

import transformers
from tokenizers import Regex, normalizers

from modaudit.making.training.spelling import Lexicon, corrections, whole_words

_READS_AS = {
    "a": "4аɑαАΑ",
    "b": "ЬВΒ",
    "c": "сϲС",
    "d": "ԁ",
    "e": "3еЕΕ",
    "g": "ɡ",
    "h": "һНΗ",
    "i": "1іıιІΙ",
    "j": "јϳЈ",
    "k": "κКΚ",
    "l": "ⅼӏ",
    "m": "МΜ",
    "n": "ոΝ",
    "o": "0оοօОΟ",
    "p": "рρРΡ",
    "q": "ԛ",
    "s": "5$ѕЅ",
    "t": "7ТΤ",
    "u": "υս",
    "v": "νѵ",
    "w": "ԝѡ",
    "x": "хχХΧ",
    "y": "уУΥ",
}


def _steps() -> list[Any]:
    # Only beside a Latin letter, so that numbers and words of other scripts stay as they are.
    swaps = [
        normalizers.Replace(Regex(f"(?<=[A-Za-z])[{marks}]|[{marks}](?=[A-Za-z])"), letter)
        for letter, marks in _READS_AS.items()
    ]
    spaced_out = r"(?<=\b[A-Za-z] [A-Za-z]) (?=[A-Za-z]\b)|(?<=\b[A-Za-z]) (?=[A-Za-z] [A-Za-z]\b)"
    invisible = normalizers.Replace(Regex(r"\p{Cf}"), "")
    return [normalizers.NFKC(), invisible, *swaps, *swaps, normalizers.Replace(Regex(spaced_out), "")]


def with_normaliser(tokenizer: Any, lexicon: Lexicon | None = None) -> Any:
    """As a generic tokenizer, since a model's class may rebuild its normaliser on loading.

    With a lexicon it also puts the text in lower case, and corrects misspellings.
    """
    backend, steps = tokenizer.backend_tokenizer, _steps()
    if lexicon and lexicon.corrected:
        # A letter put in before the first has no offset, and later steps then garble the text or panic. So a space
        # goes first for the time being.
        replacements = [*corrections(lexicon, whole_words(backend.get_vocab())), (r"\A ", "")]
        steps += [normalizers.Lowercase(), normalizers.Prepend(" ")]
        steps += [normalizers.Replace(Regex(wrong), right) for wrong, right in replacements]
    backend.normalizer = normalizers.Sequence(steps + ([] if backend.normalizer is None else [backend.normalizer]))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        model_max_length=tokenizer.model_max_length,
        model_input_names=["input_ids", "attention_mask"],
        **{role: token for role, token in tokenizer.special_tokens_map.items() if isinstance(token, str)},
    )
