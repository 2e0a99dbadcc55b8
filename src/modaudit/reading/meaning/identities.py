"""Guess the groups that a text is about from the words that name them."""

import logging
import re
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from modaudit.core.errors import InputError
from modaudit.reading.cells import read_groups
from modaudit.reading.meaning.slices import UNSPACED, check_slice
from modaudit.reading.tables.readers import read_table
from modaudit.sets.source import PACKAGE_DATA
from modaudit.sets.textset import TextSet

log = logging.getLogger(__name__)


TAGGED = "identity (approximate)"
CAVEAT = (
    f"The slice “{TAGGED}” comes from words in the texts. It misses slurs, misspellings and hints, "
    "and a text that names a group need not be about it."
)


def read_terms(path: Path) -> dict[str, list[str]]:
    """Each group's terms, from a table of `group` and `terms`."""
    table = read_table(path, wanted=["group", "terms"])
    terms: dict[str, list[str]] = {}
    groups = read_groups(table.cells[table.column("group")], several=False).fillna("")
    for row, group, cell in zip(groups.index, groups, table.cells[table.column("terms")], strict=True):
        listed = [" ".join(term.split()) for term in re.split("[|;,\n\r]", cell) if term.strip()]
        if not group or not listed:
            raise table.error(row, "a row needs a group and at least one term.")
        terms.setdefault(group, []).extend(listed)
    return terms


def _pattern(terms: list[str]) -> str:
    """An RE2 pattern for the terms as whole words, in any script. Scripts without spaces match anywhere."""

    def any_of(phrases: list[str]) -> str:
        return "|".join(r"[\s\pZ]+".join(map(re.escape, term.split())) for term in phrases)

    terms = sorted({unicodedata.normalize(form, term) for term in terms for form in ("NFC", "NFD")})
    anywhere = [term for term in terms if UNSPACED.search(term)]
    words = any_of([term for term in terms if term not in anywhere])
    return "|".join(filter(None, [words and rf"(?:^|[^\pL\pN\pM])(?:{words})(?:$|[^\pL\pN\pM])", any_of(anywhere)]))


def with_identities(text_set: TextSet, terms_file: Path | None = None) -> TextSet:
    """The set with one more slice, in which a row has every group that it names."""
    import pyarrow as pa
    import pyarrow.compute as pc

    terms, texts = read_terms(terms_file or PACKAGE_DATA / "identity-terms.csv"), pa.array(text_set.rows["text"].array)
    # Rows that name the same groups share one list.
    kinds, lists = np.zeros(len(texts), dtype=int), [list[str]()]
    for group, group_terms in terms.items():
        try:
            named = np.asarray(pc.match_substring_regex(texts, _pattern(group_terms), ignore_case=True))
        except pa.ArrowInvalid as error:
            raise InputError(f"{terms_file}: {group!r} has too many terms. Split them over several groups.") from error
        earlier, places = np.unique(kinds[named], return_inverse=True)
        kinds[named] = len(lists) + places
        lists += [[*lists[kind], group] for kind in earlier]
    tags = pd.Series(lists, dtype=object).take(kinds).set_axis(text_set.rows.index)
    if terms_file and (absent := sorted(terms.keys() - {group for groups in lists for group in groups})):
        log.warning("No text names %s. Terms match as whole words, with no wildcards.", ", ".join(absent[:10]))
    check_slice(tags, str(terms_file))
    about = {
        "approximate": True,
        "terms": terms_file.name if terms_file else "built in",
        "rows": int((kinds > 0).sum()),
    }
    return replace(
        text_set,
        rows=text_set.rows.assign(**{TAGGED: tags}),
        slices=[*text_set.slices, TAGGED],
        about=text_set.about | {"identity_tags": about},
    )
