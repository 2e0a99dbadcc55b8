"""An ONNX graph of a BERT-like classifier that spends nothing on padding.

A batch's tokens lie end to end through every dense layer, and are padded only for attention. The last layer
computes the first token of each text alone, since the head reads no other. The first projects each
distinct token at a position once, which spares most of that work when the texts are edits of one another.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from modaudit.backends.encoders.layouts import LAYOUTS

_CONTRIBUTED = ("BiasGelu", "MultiHeadAttention", "SkipLayerNormalization", "MatMulIntegerToFloat")
INLINE_SIZE = 8
"""Larger arrays are handed to the session, and not copied into the serialized graph."""


class Graph:
    INPUTS: ClassVar = dict.fromkeys(("tokens", "types", "positions", "kinds", "lengths", "firsts", "unpadded"), 1) | {
        "padded": 2
    }
    """Each one's number of dimensions."""

    def __init__(self, config: dict[str, Any], weights: dict[str, np.ndarray], *, int8: bool) -> None:
        self._layout, self._weights, self._int8 = LAYOUTS[config["model_type"]], weights, int8
        self._heads = config.get("num_attention_heads") or config["n_heads"]
        self._width = config.get("hidden_size") or config["dim"]
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        self._nodes: list[tuple[str, Sequence[str], dict[str, Any]]] = []
        self.arrays: dict[str, np.ndarray] = {}
        """The weights, which the serialized graph only names."""
        layers = config.get("num_hidden_layers") or config["n_layers"]
        distinct = self._embed()
        states = self._node("Gather", distinct, "kinds")
        for number in range(layers):
            source = (states, "padded") if number else (distinct, self._node("Gather", "kinds", "padded"))
            states = self._layer(states, source, f"{self._layout.layer}.{number}.", last=number == layers - 1)
        dense, activation, output = self._layout.head
        self._dense(self._node(activation, self._dense(states, dense, exact=True)), output, exact=True)

    @classmethod
    def feed(
        cls, tokens: Sequence[Sequence[int]], types: Sequence[Sequence[int]], config: dict[str, Any]
    ) -> dict[str, np.ndarray]:
        """The graph's inputs. `padded` and `unpadded` are the indices that lead from one layout to the other.

        A token at a position is listed once, and `kinds` leads from that list to the texts.
        """
        lengths = np.array([len(row) for row in tokens])
        firsts, steps = np.cumsum(lengths) - lengths, np.arange(lengths.max())
        real = steps < lengths[:, None]
        placed = [np.concatenate(tokens), np.concatenate(types), cls._positions(tokens, real, config)]
        distinct, kinds = np.unique(placed, axis=1, return_inverse=True)
        values = (*distinct, kinds.ravel(), lengths, firsts, np.flatnonzero(real), (firsts[:, None] + steps) * real)
        return {name: value.astype(np.int32) for name, value in zip(Graph.INPUTS, values, strict=True)}

    @staticmethod
    def _positions(tokens: Sequence[Sequence[int]], real: np.ndarray, config: dict[str, Any]) -> np.ndarray:
        if not LAYOUTS[config["model_type"]].positions_follow_padding:
            return np.nonzero(real)[1]
        # A text may spell the padding token, which then takes up no position.
        counted = [np.not_equal(row, config["pad_token_id"]) for row in tokens]
        return np.concatenate([row.cumsum() * row for row in counted]) + config["pad_token_id"]

    def _node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else f"array{len(self._nodes)}.{i}" for i, given in enumerate(inputs)]
        self.arrays |= {
            n: np.require(a, None, "C") for n, a in zip(names, inputs, strict=True) if not isinstance(a, str)
        }
        self._nodes.append((operator, names, attributes))
        return f"value{len(self._nodes)}"

    def _product(self, states: str, name: str, *, exact: bool = False) -> str:
        weight = self._weights[f"{name}.weight"]
        if exact or not self._int8:
            return self._node("Gemm", states, weight, transB=1)
        # Each token has a scale of its own, so that no score depends on the rest of the batch.
        peaks = self._node("ReduceMax", self._node("Abs", states), np.array([1]))
        scales = self._node("Div", self._node("Max", peaks, np.array(1e-9, "f")), np.array(127, "f"))
        middle = np.array(128, np.uint8)
        bytes_ = self._node("QuantizeLinear", self._node("Div", states, scales), np.array(1, "f"), middle)
        # Seven bits, since with eight the sums overflow on processors without VNNI.
        steps = np.maximum(np.abs(weight).max(axis=1), 1e-9) / 63
        rounded = np.round(weight.T / steps).astype(np.int8)
        return self._node(
            "Mul", self._node("MatMulIntegerToFloat", bytes_, rounded, np.array(1, "f"), steps, middle), scales
        )

    def _dense(self, states: str, name: str, *, exact: bool = False) -> str:
        return self._node("Add", self._product(states, name, exact=exact), self._weights[f"{name}.bias"])

    def _add_and_norm(self, states: str, earlier: str, dense: str, norm: str) -> str:
        """`SkipLayerNormalization` would do it in one step, and take twice as long."""
        summed = self._node("Add", self._dense(states, dense), earlier)
        parameters = (self._weights[f"{norm}.{part}"] for part in ("weight", "bias"))
        return self._node("LayerNormalization", summed, *parameters, epsilon=self._epsilon)

    def _embed(self) -> str:
        tables = {name.removeprefix("embeddings."): array for name, array in self._weights.items()}
        states = self._node("Gather", tables["word_embeddings.weight"], "tokens")
        if "token_type_embeddings.weight" in tables:
            states = self._node("Add", states, self._node("Gather", tables["token_type_embeddings.weight"], "types"))
        places = self._node("Gather", tables["position_embeddings.weight"], "positions")
        norm = tables["LayerNorm.weight"], tables["LayerNorm.bias"]
        states = self._node("SkipLayerNormalization", states, places, *norm, epsilon=self._epsilon)
        return self._dense(states, "embeddings_project") if "embeddings_project.weight" in tables else states

    def _attend(self, states: str, places: str, query: str, key: str, value: str) -> str:
        padded = [self._node("Gather", self._product(states, name), places) for name in (query, key, value)]
        biases = np.concatenate([self._weights[f"{name}.bias"] for name in (query, key, value)])
        mixed = self._node("MultiHeadAttention", *padded, biases, "lengths", num_heads=self._heads)
        return self._node("Gather", self._node("Reshape", mixed, np.array([-1, self._width])), "unpadded")

    def _attend_from(self, firsts: str, states: str, query: str, key: str, value: str) -> str:
        """With one query a text, it is cheaper to project the query and the result than every key and value.

        The keys' bias shifts all of a head's scores alike, so it drops out.
        """
        heads, size = self._heads, self._width // self._heads
        keys, values = (self._weights[f"{name}.weight"].reshape(heads, size, -1) for name in (key, value))

        def per_head(rows: str, weights: np.ndarray) -> str:
            product = self._node("MatMul", self._node("Transpose", rows, perm=[1, 0, 2]), weights)
            return self._node("Transpose", product, perm=[1, 0, 2])

        queries = per_head(self._node("Reshape", self._dense(firsts, query), np.array([-1, heads, size])), keys)
        padded = self._node("Gather", states, "padded")
        mixed = self._node("MultiHeadAttention", queries, padded, padded, "", "lengths", num_heads=1, scale=size**-0.5)
        mixed = self._node("Reshape", per_head(mixed, values.transpose(0, 2, 1)), np.array([-1, self._width]))
        return self._node("Add", mixed, self._weights[f"{value}.bias"])

    def _layer(self, states: str, source: tuple[str, str], prefix: str, *, last: bool) -> str:
        """`source` is the states to project for attention, and the indices that pad them."""
        layout, wanted = self._layout, self._node("Gather", states, "firsts") if last else states
        names = [prefix + name for name in layout.attention]
        mixed = self._attend_from(wanted, states, *names) if last else self._attend(*source, *names)
        states = self._add_and_norm(mixed, wanted, *(prefix + name for name in layout.attended))
        widen = prefix + layout.widen
        wide = self._node("BiasGelu", self._product(states, widen), self._weights[f"{widen}.bias"])
        return self._add_and_norm(wide, states, *(prefix + name for name in layout.narrow))

    def serialized(self) -> bytes:
        from onnx import TensorProto, helper, numpy_helper

        def tensor(name: str, array: np.ndarray) -> TensorProto:
            if array.size <= INLINE_SIZE:
                return numpy_helper.from_array(array, name)
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            outside = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
            outside.external_data.add(key="location", value="memory")
            return outside

        nodes = [
            helper.make_node(
                op, inputs, [f"value{i}"], domain="com.microsoft" if op in _CONTRIBUTED else "", **settings
            )
            for i, (op, inputs, settings) in enumerate(self._nodes, 1)
        ]
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT32, [None] * n) for name, n in self.INPUTS.items()]
        logits = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, [None, None])
        graph = helper.make_graph(
            nodes, "classifier", inputs, [logits], [tensor(*item) for item in self.arrays.items()]
        )
        operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString()
