"""Run a decoder on many prompts at once, computing and storing each shared beginning only once.

The prompts are sorted, and neighbours are gathered in blocks, within which a mask says who sees what. A beginning
that is too long for a block, or that several blocks share, is a stem. A block starts as soon as there is room for
it, so that one pass reads the weights for new prompts and for the replies under way.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

import torch

from modaudit.backends.decoders.decoder import Decoder, DecoderDesign

_TOKENS_A_PASS = 320
_TOKENS_HELD = 8000
"""How many tokens' keys and values are stored at a time, beside those that the latest prompt shares."""
_LEAST_ROOM, _MOST_ROOM = 96, 512
_SHORTEST_STEM = 16
_HIDDEN = -1e30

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
    memory: list[torch.Tensor] = field(default_factory=list)
    """By layer: keys and values, shaped (2, head, token, channel)."""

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
        self._design, self._group = design, design.heads // design.key_heads
        self.tokens, self.read, self.rows, places = list[int](), list[int](), list[int](), list[list[int]]()
        self._writers, self._readers = dict[_Block, slice](), dict[_Block, slice]()
        for block in blocks:
            first, start = len(self.tokens), block.done
            block.done = min(len(block.tokens), start + _TOKENS_A_PASS - first)
            if block.done == start:
                continue
            if not block.memory:
                block.memory = list(torch.empty(len(design.windows), 2, design.key_heads, block.room, design.head_size))
            self.tokens += block.tokens[start : block.done]
            places += block.places[start : block.done]
            self._writers[block] = taken = slice(first, len(self.tokens))
            for seen in block.lineage():
                self._readers[seen] = slice(self._readers.get(seen, taken).start, taken.stop)
            for row, end in block.ends.items():
                if start <= end < block.done:
                    self.rows.append(row)
                    self.read.append(first + end - start)
        self.positions, self._places = [place[0] for place in places], torch.tensor(places)
        self._masks = {
            window: {block: self._mask(block, window) for block in self._readers} for window in set(design.windows)
        }

    def _mask(self, block: _Block, window: int | None) -> torch.Tensor | None:
        window = window if window and window <= max(self.positions) else None
        if block not in self._writers and not window:
            return None
        position, row, _ = self._places[self._readers[block], :, None].unbind(1)
        positions, firsts, lasts = torch.tensor(block.places[: block.done]).T
        hidden = positions > position
        if block.ends:
            hidden |= (row < firsts) | (row > lasts)
        if window:
            hidden |= positions <= position - window
        return (hidden * _HIDDEN).repeat_interleave(self._group, dim=0)

    def attend(self, layer: int, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        count, heads, size = keys.shape
        new = torch.stack([keys, values]).transpose(1, 2)
        for block, taken in self._writers.items():
            block.memory[layer][:, :, block.done - (taken.stop - taken.start) : block.done] = new[:, :, taken]
        # The query heads that share a head of keys become neighbouring rows.
        queries = queries.view(count, heads, -1).transpose(0, 1).reshape(1, heads, -1, size)
        result = torch.zeros(1, count * self._group, heads, size).transpose(1, 2)
        totals = torch.full(queries.shape[:3], -torch.inf)
        masks = self._masks[self._design.windows[layer]]
        for block, readers in reversed(self._readers.items()):
            rows = slice(readers.start * self._group, readers.stop * self._group)
            # Unlike the public function, it also gives the logarithm of the softmax's sum, by which parts are weighed.
            part, total = torch._scaled_dot_product_flash_attention_for_cpu(
                queries[:, :, rows], *block.memory[layer][:, :, : block.done].chunk(2), attn_mask=masks[block]
            )
            if block.ends:
                result[:, :, rows], totals[:, :, rows] = part, total
            else:
                result[:, :, rows].lerp_(part, (total - totals[:, :, rows]).sigmoid_()[..., None])
                totals[:, :, rows] = torch.logaddexp(totals[:, :, rows], total)
        return result.view(heads, count, self._group, size).transpose(0, 1).reshape(count, -1)


class _Plan:
    """Cuts sorted prompts into stems and blocks."""

    def __init__(self, prompts: list[list[int]], reply_tokens: int, kept: list[_Block]) -> None:
        self._prompts, self._reply_tokens, self._kept = prompts, reply_tokens, kept
        self._kept_tokens = [token for stem in kept for token in stem.tokens]
        self._shared = [0, *(len(common_start(*pair)) for pair in pairwise(prompts))]
        # Every token of a block is multiplied with every other, but each block costs a call in every layer.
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
