"""The graph of a DeBERTa-v3 classifier, whose attention also weighs the distance between two tokens.

Transformers projects the whole table of distances in every layer of every batch. Here it is projected once, and a
batch meets only the distances that it can hold.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from modaudit.backends.encoders.graph import Graph


def _buckets(distances: np.ndarray, config: dict[str, Any]) -> np.ndarray:
    """Each distance's row in the table. Far ones share rows, on a logarithmic scale."""
    span, farthest = config["position_buckets"], config.get("max_relative_positions", -1)
    middle, farthest = span // 2, farthest if farthest > 0 else config["max_position_embeddings"]
    # In float32, as in training: a rounding the other way would pick the next row.
    far = np.maximum(np.abs(distances), middle).astype("f") / np.float32(middle)
    steps = np.ceil(np.log(far) / np.log(np.float32((farthest - 1) / middle)) * np.float32(middle - 1)) + middle
    rows = np.where(np.abs(distances) <= middle, distances, steps * np.sign(distances))
    return np.clip(rows + span, 0, 2 * span - 1).astype(int)


class RelativeGraph(Graph):
    INPUTS = Graph.INPUTS | {"distances": 1, "places": 2}

    @classmethod
    def feed(
        cls, tokens: Sequence[Sequence[int]], types: Sequence[Sequence[int]], config: dict[str, Any]
    ) -> dict[str, np.ndarray]:
        """For a query and a key, `places` says which of the table's rows `distances` is theirs."""
        steps = np.arange(max(map(len, tokens)))
        distances, places = np.unique(_buckets(steps[:, None] - steps, config), return_inverse=True)
        indices = {"distances": distances, "places": places.reshape(len(steps), -1)}
        return super().feed(tokens, types, config) | {name: value.astype(np.int32) for name, value in indices.items()}

    @staticmethod
    def _positions(tokens: Sequence[Sequence[int]], real: np.ndarray, config: dict[str, Any]) -> np.ndarray:
        return np.zeros(real.sum(), int)

    def _embed(self) -> str:
        states = self._node("Gather", self._weights["embeddings.word_embeddings.weight"], "tokens")
        norm = (self._weights[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self._node("LayerNormalization", states, *norm, epsilon=self._epsilon)

    @cached_property
    def _table(self) -> np.ndarray:
        table = self._weights["encoder.rel_embeddings.weight"]
        table = (table - table.mean(1, keepdims=True)) / np.sqrt(table.var(1, keepdims=True) + self._epsilon)
        return table * self._weights["encoder.LayerNorm.weight"] + self._weights["encoder.LayerNorm.bias"]

    @property
    def _scale(self) -> float:
        """A score is the sum of three products."""
        return float((3 * self._width / self._heads) ** -0.5)

    def _with_distances(self, padded: str, projection: str, places: str) -> str:
        """By text and head, each token's product with its distance to each other one, as `projection` sees it."""
        table = self._table @ self._weights[f"{projection}.weight"].T + self._weights[f"{projection}.bias"]
        table = (table * self._scale).reshape(len(table), self._heads, -1)
        held = self._node("Transpose", self._node("Gather", table, "distances"), perm=[1, 2, 0])
        split = self._node("Reshape", padded, np.array([0, 0, self._heads, -1]))
        products = self._node("MatMul", self._node("Transpose", split, perm=[0, 2, 1, 3]), held)
        each = self._node("Concat", self._node("Shape", products, end=2), np.array([1, 1]), axis=0)
        return self._node("GatherElements", products, self._node("Expand", places, each), axis=3)

    def _mixed(self, queries: str, source: tuple[str, str], names: Sequence[str], places: str) -> str:
        keys, values = (self._node("Gather", self._dense(source[0], name), source[1]) for name in names[1:])
        by_key = self._with_distances(keys, names[0], self._node("Transpose", places))
        by_key = self._node("Transpose", by_key, perm=[0, 1, 3, 2])
        bias = self._node("Add", self._with_distances(queries, names[1], places), by_key)
        mixed = self._node(
            "MultiHeadAttention", queries, keys, values, "", "lengths", bias, num_heads=self._heads, scale=self._scale
        )
        return self._node("Reshape", mixed, np.array([-1, self._width]))

    def _attend(self, states: str, places: str, query: str, key: str, value: str) -> str:
        queries = self._node("Gather", self._dense(states, query), places)
        mixed = self._mixed(queries, (states, places), (query, key, value), "places")
        return self._node("Gather", mixed, "unpadded")

    def _attend_from(self, firsts: str, states: str, query: str, key: str, value: str) -> str:
        queries = self._node("Unsqueeze", self._dense(firsts, query), np.array([1]))
        places = self._node("Gather", "places", np.array([0]))
        return self._mixed(queries, (states, "padded"), (query, key, value), places)
