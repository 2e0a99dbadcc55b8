"""Leave out the rows that cannot be audited, and count the rest."""

import logging

import pandas as pd

from modaudit.core.errors import InputError
from modaudit.reading import limits
from modaudit.sets.repeats import with_repeats
from modaudit.sets.textset import CONTEXT, REPEAT, WEIGHT

log = logging.getLogger(__name__)


def usable_rows(
    rows: pd.DataFrame, name: str, *, labelled: bool = True, repeats: bool = False
) -> tuple[pd.DataFrame, dict[str, int]]:
    """The rows that have a text, a label and a weight, and counts of the others and of duplicates, which stay.

    With `repeats`, texts that are the same or nearly so are marked, to be resampled together.
    """
    if len(lengths := rows["text"].str.len()):
        limits.TEXT_LENGTH.check(lengths.max(), f"{name}, row {lengths.idxmax()}: the text")
    limits.CLASSES.check(rows["label"].nunique(), name)
    empty = (rows["text"] == "") | rows["text"].str.isspace()
    unlabelled = rows["label"].isna() & ~empty & labelled
    weightless = (rows.get(WEIGHT, 1) == 0) & ~empty & ~unlabelled
    kept = rows[~lacking] if (lacking := empty | unlabelled | weightless).any() else rows
    if kept.empty:
        needs = "a weight above 0" if weightless.any() else "both a text and a label" if labelled else "a text"
        raise InputError(f"{name}: no row has {needs}.")
    for left_out, lack in ((empty, "text"), (unlabelled, "label"), (weightless, "weight")):
        if count := int(left_out.sum()):
            numbers = ", ".join(map(str, rows.index[left_out][:5])) + (", ..." if count > 5 else "")
            log.warning("%s: left out %d rows with no %s (row %s).", name, count, lack, numbers)
    kept = with_repeats(kept) if repeats else kept
    coded = pd.DataFrame({column: pd.factorize(kept[column])[0] for column in ("text", "label")})
    if CONTEXT in kept:  # The same words in reply to another post are another text.
        coded["text"] = coded["text"] * len(kept) + pd.factorize(kept[CONTEXT])[0]
    readings = coded.drop_duplicates()["text"]
    counts = {
        "rows": len(rows),
        "empty_texts": int(empty.sum()),
        "unlabelled": int(unlabelled.sum()),
        "duplicates": int(coded["text"].duplicated().sum()),
        "conflicting_labels": int(readings[readings.duplicated()].nunique()),
    } | ({"zero_weights": int(weightless.sum())} if WEIGHT in rows else {})
    if counts["duplicates"]:
        log.info(
            "%s: %d rows repeat a text, and %d texts have conflicting labels. All were kept%s.%s",
            *(name, counts["duplicates"], counts["conflicting_labels"]),
            ", and repeats are resampled together" if REPEAT in kept else "",
            " If rows are annotators' votes, pass --vote-rows." if 2 * counts["duplicates"] >= len(kept) else "",
        )
    return kept, counts
