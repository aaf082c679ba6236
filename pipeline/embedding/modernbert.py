"""Builds a quantized ONNX graph of a ModernBERT encoder straight from its weights, with no torch."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx  # Before safetensors: it teaches numpy the bfloat16 of the weights.
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from .conventions import read_json
from .download import WEIGHTS

MAX_POSITIONS = 1024
_MICROSOFT = "com.microsoft"
_MASKED = -10_000.0  # Minus infinity would give NaN on rows that are all padding.
_WEIGHT_RANGE = 63  # Full 8-bit products can saturate on processors without VNNI.


def can_build(source: Path) -> bool:
    config = read_json(source / "config.json")
    has_biases = any(config.get(f"{part}_bias") for part in ("attention", "mlp", "norm"))
    return config.get("model_type") == "modernbert" and not has_biases


def build_graph(source: Path, target: Path, pooling: str, quantized: bool = True) -> None:
    config = read_json(source / "config.json")
    weights = {name.removeprefix("model."): array for name, array in load_file(source / WEIGHTS).items()}
    onnx.save(_Encoder(config, weights, quantized).build(first_token_only=pooling == "cls"), target)


class _Encoder:
    def __init__(self, config: dict[str, Any], weights: dict[str, np.ndarray], quantized: bool) -> None:
        self._quantized = quantized
        self._config = config
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def build(self, first_token_only: bool) -> onnx.ModelProto:
        config = self._config
        table = self._weights["embeddings.tok_embeddings.weight"].astype(np.float16)
        hidden = self._op("Cast", self._op("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        hidden = self._norm(hidden, "embeddings.norm")
        global_bias, local_bias = self._attention_biases()
        global_rotation = self._rotation(config["global_rope_theta"])
        local_rotation = self._rotation(config["local_rope_theta"] or config["global_rope_theta"])
        for layer in range(config["num_hidden_layers"]):
            is_global = layer % config["global_attn_every_n_layers"] == 0
            bias, rotation = (global_bias, global_rotation) if is_global else (local_bias, local_rotation)
            is_last = layer == config["num_hidden_layers"] - 1
            hidden = self._attend(hidden, layer, bias, rotation, is_last and first_token_only)
            hidden = self._feed_forward(hidden, layer)
        hidden = self._norm(hidden, "final_norm")

        tokens = ["batch", "tokens"]
        graph = helper.make_graph(
            self._nodes,
            "modernbert",
            [helper.make_tensor_value_info(n, TensorProto.INT64, tokens) for n in ("input_ids", "attention_mask")],
            [helper.make_tensor_value_info(hidden, TensorProto.FLOAT, None)],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _attend(self, hidden: str, layer: int, bias: str, rotation: list[str], first_only: bool) -> str:
        heads = self._config["num_attention_heads"]
        normed = self._quantize(self._norm(hidden, f"layers.{layer}.attn_norm") if layer else hidden)
        query, key, value = (self._project(normed, part) for part in np.split(self._matrix(layer, "attn.Wqkv"), 3))
        query, key = (
            self._op("RotaryEmbedding", each, *rotation, domain=_MICROSOFT, interleaved=0) for each in (query, key)
        )
        if first_only:  # Only the pooled position is needed from here on.
            hidden, query, bias = self._first(hidden, 1), self._first(query, 1), self._first(bias, 2)
        mixed = self._op("MultiHeadAttention", query, key, value, "", "", bias, domain=_MICROSOFT, num_heads=heads)
        return self._op("Add", hidden, self._project(self._quantize(mixed), self._matrix(layer, "attn.Wo")))

    def _feed_forward(self, hidden: str, layer: int) -> str:
        normed = self._quantize(self._norm(hidden, f"layers.{layer}.mlp_norm"))
        active, gate = (self._project(normed, half) for half in np.split(self._matrix(layer, "mlp.Wi"), 2))
        gated = self._op("Mul", self._op("Gelu", active, domain=_MICROSOFT), gate)
        return self._op("Add", hidden, self._project(self._quantize(gated), self._matrix(layer, "mlp.Wo")))

    def _quantize(self, rows: str) -> tuple[str, str]:
        """Each token gets its own scale, so a vector does not depend on the rest of its batch."""
        if not self._quantized:
            return rows, ""
        peak = self._op("Max", self._op("ReduceMax", self._op("Abs", rows), axes=[-1]), np.float32(1e-12))
        # Unsigned, because the signed kernels are several times slower.
        return self._op("QuantizeLinear", self._op("Div", rows, peak), np.float32(1 / 127), np.uint8(128)), peak

    def _project(self, quantized: tuple[str, str], matrix: np.ndarray) -> str:
        rows, peak = quantized
        if not self._quantized:
            return self._op("MatMul", rows, matrix.T)
        scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / _WEIGHT_RANGE
        columns = np.round(matrix / scales[:, None]).astype(np.int8).T
        product = self._op(
            "MatMulIntegerToFloat",
            rows,
            columns,
            np.float32(1 / 127),
            scales,
            np.uint8(128),
            domain=_MICROSOFT,
        )
        return self._op("Mul", product, peak)

    def _attention_biases(self) -> tuple[str, str]:
        """Padding, and padding with the local window, as batch x 1 x queries x keys."""
        length = self._op("Gather", self._op("Shape", "input_ids"), np.int64(1))
        positions = self._op("Range", np.int64(0), length, np.int64(1))
        distance = self._op("Abs", self._op("Sub", self._op("Unsqueeze", positions, np.array([1])), positions))
        present = self._op("Cast", self._op("Unsqueeze", "attention_mask", np.array([1, 2])), to=TensorProto.BOOL)

        def within(reach: int) -> str:
            seen = self._op("And", present, self._op("LessOrEqual", distance, np.int64(reach)))
            return self._op("Where", seen, np.float32(0), np.float32(_MASKED))

        return within(MAX_POSITIONS), within(self._config["local_attention"] // 2)

    def _rotation(self, base: float) -> list[str]:
        head_size = self._config["hidden_size"] // self._config["num_attention_heads"]
        angles = np.outer(np.arange(MAX_POSITIONS), float(base) ** (-np.arange(0, head_size, 2) / head_size))
        tables = np.array([0]), np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        return [self._constant(table) for table in tables]

    def _first(self, tensor: str, axis: int) -> str:
        return self._op("Slice", tensor, np.array([0]), np.array([1]), np.array([axis]))

    def _norm(self, hidden: str, name: str) -> str:
        scale = self._weights[f"{name}.weight"].astype(np.float32)
        return self._op("LayerNormalization", hidden, scale, axis=-1, epsilon=self._config["norm_eps"])

    def _matrix(self, layer: int, name: str) -> np.ndarray:
        return self._weights[f"layers.{layer}.{name}.weight"].astype(np.float32)

    def _constant(self, array: np.ndarray | np.generic) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def _op(self, kind: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output
