"""Ask in rounds, and only for as many texts as it takes to keep the number that is wanted."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass

from tqdm import tqdm

from modaudit.making.generation.requests import Request
from modaudit.sets.textset import CONTROL

log = logging.getLogger(__name__)

_SPARE = 2
"""A few texts too many cost less than another round."""


@dataclass(frozen=True)
class Quota:
    name: str
    keep: int | None
    """None asks for every block."""
    blocks: list[list[Request]]
    """In the order of asking. A block, such as all the replies to one statement, is asked whole or not at all."""


def _counted(blocks: Sequence[list[Request]]) -> list[str]:
    """The ids of the rows that count towards a quota. Controls come on top of it."""
    requests = (request for block in blocks for request in block if request.get("persona") != CONTROL)
    return [f"{request['id']}-{number + 1}" for request in requests for number in range(request["count"])]


class _Progress:
    def __init__(self, quota: Quota) -> None:
        self.quota, self._asked = quota, 0

    def kept(self, ids: Set[str]) -> int:
        return min(len(ids & set(_counted(self.quota.blocks[: self._asked]))), self.quota.keep or 0)

    def advance(self, ids: Set[str]) -> list[Request]:
        """The next requests: at first as if all would be kept, and then by the share that was."""
        keep, blocks, start = self.quota.keep, self.quota.blocks, self._asked
        wanted: float = math.inf if keep is None else keep - self.kept(ids)
        if keep and wanted and start:
            wanted = min(wanted * len(_counted(blocks[:start])) / max(self.kept(ids), 1) + _SPARE, keep)
        while wanted > 0 and self._asked < len(blocks):
            wanted -= len(_counted([blocks[self._asked]]))
            self._asked += 1
        return [request for block in blocks[start : self._asked] for request in block]


def rounds(name: str, quotas: Sequence[Quota], kept_ids: Callable[[], Set[str]]) -> Iterator[list[Request]]:
    """Each round follows from the fates before it, so a run that resumes asks for the same texts.

    No request is made twice: a refused one stays refused, and the next one on the list takes its place.
    """
    states, total = [_Progress(quota) for quota in quotas], sum(quota.keep or 0 for quota in quotas)
    ids: Set[str] = set()
    done = 0
    with tqdm(total=total, desc=name, unit="kept", disable=None if total else True, leave=False) as bar:
        while requests := [request for state in states for request in state.advance(ids)]:
            start = time.monotonic()
            yield requests
            ids = kept_ids()
            gained = sum(state.kept(ids) for state in states) - done
            done += gained
            bar.update(gained)
            if gained and done < total:
                minutes = (time.monotonic() - start) / 60 * (total - done) / gained
                log.info("%s: %d of %d texts kept, about %.0f min to go.", name, done, total, minutes)
    for state in states:
        if (kept := state.kept(ids)) < (keep := state.quota.keep or 0):
            log.warning(
                "%s: only %d of %d texts of %s are kept, from all allowed calls.", name, kept, keep, state.quota.name
            )
