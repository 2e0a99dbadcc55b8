"""Name a language, and tell whether a text is in it."""

from functools import cache

from modaudit.core.errors import InputError, suggest

ENGLISH = "en"
_NEAREST = 3


@cache
def _names() -> dict[str, str]:
    """By code, the English name of each language that can be recognised."""
    from babel import Locale
    from py3langid import rank

    names = Locale(ENGLISH).languages
    return {code: names[code] for code, _ in rank("a") if code in names}


def language_code(language: str) -> str | None:
    """The code of a language that is given by its English name or its code. None if it cannot be recognised."""
    wanted = language.strip().casefold()
    if wanted in (ENGLISH, "english"):
        return ENGLISH
    return next((code for code, name in _names().items() if wanted in (code, name.casefold())), None)


def language_name(language: str) -> str:
    if (code := language_code(language)) is None:
        known = suggest(language.title(), sorted(_names().values()))
        raise InputError(
            f"--language: texts in {language!r} cannot be checked. Give an English name or a code. {known}"
        )
    return "English" if code == ENGLISH else _names()[code]


def is_in(code: str, text: str) -> bool:
    """A short text is often taken for a close relative of its language, so that need only be near the top.

    It must come before English, into which models slip.
    """
    from py3langid import rank

    likeliest = [found for found, _ in rank(text)[:_NEAREST]]
    return code in likeliest and ENGLISH not in likeliest[: likeliest.index(code)]
