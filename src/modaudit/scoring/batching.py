"""Fill batches with texts of like length, so that little of each is padding."""

from collections.abc import Sequence


def fill_batches(lengths: Sequence[int], *, tokens: int, rows: int, padding: float = 1) -> list[list[int]]:
    """Positions per batch. The longest go first, so that a lack of memory shows at once.

    A batch ends early rather than spend more than the share `padding` of `tokens` on padding.
    """
    batches: list[list[int]] = []
    longest = wasted = 0
    for position in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        wasted += longest - lengths[position]
        size = len(batches[-1]) + 1 if batches else rows + 1
        if size <= rows and size * longest <= tokens and wasted <= padding * tokens:
            batches[-1].append(position)
        else:
            batches.append([position])
            longest, wasted = lengths[position], 0
    return batches
