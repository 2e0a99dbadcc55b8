"""Fill batches with texts of like length, so that little of each is padding."""

from collections.abc import Sequence


def fill_batches(lengths: Sequence[int], *, tokens: int, rows: int) -> list[list[int]]:
    """Positions per batch. The longest go first, so that a lack of memory shows at once."""
    batches: list[list[int]] = []
    for position in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        if batches and len(last := batches[-1]) < rows and (len(last) + 1) * lengths[last[0]] <= tokens:
            last.append(position)
        else:
            batches.append([position])
    return batches
