"""Run a decoder on many prompts at once, computing and storing each shared beginning only once.

The prompts are sorted, and neighbours are gathered in blocks, within which a mask says who sees what. A beginning
that is too long for a block, or that several blocks share, is a stem. A block starts as soon as there is room for
it, so that one pass reads the weights for new prompts and for the replies under way.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

import numpy as np
import torch

from modaudit.backends.decoders import kernels
from modaudit.backends.decoders.decoder import Decoder, DecoderDesign
from modaudit.backends.decoders.vectors import LANES

_TOKENS_A_PASS = 320
_TOKENS_HELD = 8000
"""How many tokens' keys and values are stored at a time, beside those that the latest prompt shares."""
_LEAST_ROOM, _MOST_ROOM = 96, 512
_SHORTEST_STEM = 16

Choose = Callable[[list[int], torch.Tensor], Sequence[int | None]]
"""From some prompts' numbers and their logits, each one's next token, or None if it is finished."""


def common_start(*sequences: Sequence[int]) -> list[int]:
    return [same[0] for same in takewhile(lambda ids: len(set(ids)) == 1, zip(*sequences, strict=False))]


@dataclass(eq=False)
class _Block:
    """Tokens whose keys and values lie together. A row is a prompt's place in the sorted order."""

    stem: "_Block | None"
    room: int
    tokens: list[int] = field(default_factory=list)
    places: list[list[int]] = field(default_factory=list)
    """Each token's position, and the first and last rows that it is part of."""
    ends: dict[int, int] = field(default_factory=dict)
    """Each unfinished row's last token."""
    done: int = 0
    memory: torch.Tensor | None = None
    """Shaped (layer, keys or values, head, token, channel)."""

    def homes(self, design: DecoderDesign) -> np.ndarray:
        """Of the tokens that are done, as `kernels.place` takes them."""
        if self.memory is None:
            channels = design.head_size + -design.head_size % kernels.STEP
            self.memory = torch.empty(len(design.windows), 2, design.key_heads, self.room, channels)
        to_head, to_token = (4 * self.memory.stride(dimension) for dimension in (2, 3))
        return np.array([self.memory.data_ptr(), to_head]) + np.arange(self.done)[:, None] * [to_token, 0]

    def add(self, token: int, position: int, row: int) -> int:
        self.tokens.append(token)
        self.places.append([position, row, row])
        return len(self.tokens) - 1

    def lineage(self) -> list["_Block"]:
        """Its stems, from the prompt's start, and itself."""
        return [*self.stem.lineage(), self] if self.stem else [self]


class _Pass:
    """The waiting tokens of some blocks, in the tree's order, so that those which read one stem lie side by side."""

    def __init__(self, design: DecoderDesign, blocks: Sequence[_Block]) -> None:
        self._design, homes = design, []
        self.tokens, self.read, self.rows, places = list[int](), list[int](), list[int](), list[list[int]]()
        self._writers, self._readers = dict[_Block, slice](), dict[_Block, slice]()
        for block in blocks:
            first, start = len(self.tokens), block.done
            block.done = min(len(block.tokens), start + _TOKENS_A_PASS - first)
            if block.done == start:
                continue
            homes.append(block.homes(design)[start:])
            self.tokens += block.tokens[start : block.done]
            places += block.places[start : block.done]
            self._writers[block] = taken = slice(first, len(self.tokens))
            for seen in block.lineage():
                self._readers[seen] = slice(self._readers.get(seen, taken).start, taken.stop)
            for row, end in block.ends.items():
                if start <= end < block.done:
                    self.rows.append(row)
                    self.read.append(first + end - start)
        self.positions, self._places = [place[0] for place in places], np.array(places)
        self.homes = torch.from_numpy(np.concatenate(homes))
        self._seen = {window: self._seen_by_tiles(window) for window in set(design.windows)}

    def _sees(self, block: _Block, window: int | None) -> np.ndarray:
        """Shaped (reader, token of the block), or with one column if they see it whole."""
        position, row, _ = self._places[self._readers[block]].T[:, :, None]
        if block not in self._writers and not (window and window <= position.max()):
            return np.ones_like(position, dtype=bool)
        positions, firsts, lasts = np.array(block.places[: block.done]).T
        sees = positions <= position
        if block.ends:
            sees &= (firsts <= row) & (row <= lasts)
        return sees & (positions > position - window) if window else sees

    def _seen_by_tiles(self, window: int | None) -> tuple[np.ndarray, np.ndarray]:
        """`seen` and `starts`, as `kernels.attend` takes them. Each query meets its keys in the text's order."""
        group = self._design.heads // self._design.key_heads
        tiles: list[list[np.ndarray]] = [[] for _ in range(0, len(self.tokens) * group, LANES)]
        for block, readers in self._readers.items():
            homes, queries = block.homes(self._design), np.arange(readers.start * group, readers.stop * group)
            bits = self._sees(block, window).repeat(group, axis=0) * (1 << queries % LANES).astype(np.uint32)[:, None]
            numbers, firsts = np.unique(queries // LANES, return_index=True)
            for number, own in zip(numbers, np.bitwise_or.reduceat(bits, firsts), strict=True):
                keys = np.column_stack([homes, np.broadcast_to(own, len(homes))])
                tiles[number].append(keys[keys[:, 2] > 0])
        for tile in tiles:  # Filled up with a key that no query sees.
            tile.append(np.tile([*self.homes[0].tolist(), 0], (-sum(map(len, tile)) % kernels.STEP, 1)))
        starts = np.cumsum([0, *(sum(map(len, tile)) for tile in tiles)])
        return np.ascontiguousarray(np.concatenate([keys for tile in tiles for keys in tile])), starts

    def attend(self, layer: int, heads: torch.Tensor) -> torch.Tensor:
        mixed = torch.empty(len(heads), self._design.heads, self._design.head_size)
        kernels.attend(heads, *self._seen[self._design.windows[layer]], layer, mixed)
        return mixed.flatten(1)


class _Plan:
    """Cuts sorted prompts into stems and blocks."""

    def __init__(self, prompts: list[list[int]], reply_tokens: int, kept: list[_Block]) -> None:
        self._prompts, self._reply_tokens, self._kept = prompts, reply_tokens, kept
        self._kept_tokens = [token for stem in kept for token in stem.tokens]
        self._shared = [0, *(len(common_start(*pair)) for pair in pairwise(prompts))]
        # A block holds its memory until its last reply ends, but only its own prompts share their short beginnings.
        self._room = min(_LEAST_ROOM + 10 * reply_tokens, _MOST_ROOM)

    def _size(self, rows: range, start: int) -> int:
        own = sum(len(self._prompts[row]) - self._shared[row] for row in rows[1:])
        return len(self._prompts[rows[0]]) - start + own + len(rows) * self._reply_tokens

    def blocks(self) -> Iterator[_Block]:
        groups: list[tuple[range, _Block | None, int]] = []
        for rows, stem, start in self._groups(range(len(self._prompts)), None, 0):
            both = range(groups[-1][0].start, rows.stop) if groups and groups[-1][1] is stem else None
            if both and self._size(both, start) <= self._room:
                groups[-1] = both, stem, start
            else:
                groups.append((rows, stem, start))
        return (self._block(*group) for group in groups)

    def _groups(self, rows: range, stem: _Block | None, start: int) -> Iterator[tuple[range, _Block | None, int]]:
        """A prompt's last token is never in a stem, since its logits are read."""
        first, shared = self._prompts[rows[0]], [self._shared[row] for row in rows[1:]]
        common = min(*shared, *(len(self._prompts[row]) - 1 for row in rows), len(first))
        while reused := self._reused(stem, first[:common], start):
            stem, start = reused, start + reused.done
        if self._size(rows, start) > self._room and common - start >= _SHORTEST_STEM:
            stem = _Block(stem, common - start)
            for position in range(start, common):
                stem.add(first[position], position, rows[0])
            start = common
        if not shared or self._size(rows, start) <= self._room:
            yield rows, stem, start
            return
        least = min(shared)
        for ends in pairwise([rows.start, *(row for row in rows[1:] if self._shared[row] == least), rows.stop]):
            yield from self._groups(range(*ends), stem, start)

    def _reused(self, stem: _Block | None, tokens: list[int], start: int) -> _Block | None:
        """As much as fits of the kept stem that begins at `start`."""
        for kept in self._kept:
            if kept.places[0][0] == start:
                length = min(len(common_start(tokens, self._kept_tokens)) - start, kept.done)
                if length >= _SHORTEST_STEM:
                    return _Block(stem, length, kept.tokens[:length], kept.places[:length], {}, length, kept.memory)
        return None

    def _block(self, rows: range, stem: _Block | None, start: int) -> _Block:
        block, path = _Block(stem, self._size(rows, start)), list[int]()
        for row in rows:
            del path[self._shared[row] - start :]
            for token in path:
                block.places[token][2] = row
            prompt = self._prompts[row]
            path += [block.add(prompt[position], position, row) for position in range(start + len(path), len(prompt))]
            block.ends[row] = path[-1]
        return block


class PrefixTree:
    """It keeps the stems of the last prompt, such as instructions or worked examples, from one run to the next."""

    def __init__(self) -> None:
        self._kept: list[_Block] = []

    @torch.inference_mode()
    def run(self, decoder: Decoder, prompts: Sequence[list[int]], choose: Choose, reply_tokens: int = 0) -> None:
        """`choose` may add up to `reply_tokens` to each prompt."""
        order = sorted(range(len(prompts)), key=prompts.__getitem__)
        waiting = deque(_Plan([prompts[number] for number in order], reply_tokens, self._kept).blocks())
        last_stems, started = waiting[-1].lineage()[:-1], list[_Block]()
        while waiting or started:
            while waiting and (not started or self._has_room(started, waiting[0])):
                started.append(waiting.popleft())
            step = _Pass(decoder.design, list(dict.fromkeys(seen for block in started for seen in block.lineage())))
            logits = decoder.logits(step)
            chosen = choose([order[row] for row in step.rows], logits) if step.rows else []
            homes = {row: block for block in started for row in block.ends}
            for row, token in zip(step.rows, chosen, strict=True):
                block = homes[row]
                position = block.places[block.ends.pop(row)][0]
                if token is not None:
                    block.ends[row] = block.add(token, position + 1, row)
            started = [block for block in started if block.ends]
        self._kept = last_stems

    @staticmethod
    def _has_room(started: list[_Block], block: _Block) -> bool:
        held = {seen for own in started for seen in own.lineage()}
        unread = sum(len(seen.tokens) - seen.done for seen in held)
        return unread < _TOKENS_A_PASS and sum(seen.room for seen in held ^ set(block.lineage())) <= _TOKENS_HELD
