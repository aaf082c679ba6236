"""Builds a quantized ONNX graph of a ModernBERT encoder straight from its weights, with no torch."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx  # Before safetensors: it teaches numpy the bfloat16 of the weights.
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from .conventions import UnsupportedModelError
from .modernbert_config import Architecture

MAX_POSITIONS = 1024
_MICROSOFT = "com.microsoft"
_MASKED = -10_000.0  # Minus infinity would give NaN on rows that are all padding.
_WEIGHT_RANGE = 63  # Full 8-bit products can saturate on processors without VNNI.
# Layers for other tasks, which lie after the encoder and are no part of an embedding.
_TASK_HEADS = ("head.", "decoder.", "classifier.")
_FLOAT_TYPES = ("bfloat16", "float16", "float32", "float64")


def build_graph(
    architecture: Architecture, weights_file: Path, target: Path, pooling: str, quantized: bool = True
) -> None:
    """Write the encoder's graph to `target`. Its output is each token's hidden state, before pooling."""
    weights = {name.removeprefix("model."): array for name, array in load_file(weights_file).items()}
    _check_weights(architecture, weights, weights_file.name)
    graph = _GraphWriter(architecture, weights, quantized).build(first_token_only=pooling == "cls")
    onnx.save(graph, target)


def _check_weights(architecture: Architecture, weights: dict[str, np.ndarray], file: str) -> None:
    """Refuse a file that does not hold exactly the weights that the graph uses."""
    shapes = _weight_shapes(architecture)
    for name in weights:
        if name not in shapes and not name.startswith(_TASK_HEADS):
            raise UnsupportedModelError(f"{file} holds {name}, for which config.json has no place")
    for name, shape in shapes.items():
        if name not in weights:
            raise UnsupportedModelError(f"{file} lacks {name}")
        if weights[name].dtype.name not in _FLOAT_TYPES:
            raise UnsupportedModelError(f"{name} in {file} is quantized to {weights[name].dtype.name}")
        if weights[name].shape != shape:
            raise UnsupportedModelError(f"{name} in {file} is {weights[name].shape}, where config.json gives {shape}")


def _weight_shapes(architecture: Architecture) -> dict[str, tuple[int, ...]]:
    hidden = architecture.hidden_size
    inner = architecture.intermediate_size
    shapes = {
        "embeddings.tok_embeddings": (architecture.vocab_size, hidden),
        "embeddings.norm": (hidden,),
        "final_norm": (hidden,),
    }
    for layer in range(len(architecture.layers)):
        if layer:  # The first layer's input has just been normalized.
            shapes[f"layers.{layer}.attn_norm"] = (hidden,)
        shapes[f"layers.{layer}.attn.Wqkv"] = (3 * hidden, hidden)
        shapes[f"layers.{layer}.attn.Wo"] = (hidden, hidden)
        shapes[f"layers.{layer}.mlp_norm"] = (hidden,)
        shapes[f"layers.{layer}.mlp.Wi"] = (2 * inner, hidden)
        shapes[f"layers.{layer}.mlp.Wo"] = (hidden, inner)
    return {f"{name}.weight": shape for name, shape in shapes.items()}


class _GraphWriter:
    """Writes the encoder as ONNX nodes. Each method adds some, and returns the name of the resulting tensor."""

    def __init__(self, architecture: Architecture, weights: dict[str, np.ndarray], quantized: bool) -> None:
        self._quantized = quantized
        self._architecture = architecture
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def build(self, first_token_only: bool) -> onnx.ModelProto:
        layers = self._architecture.layers
        table = self._weights["embeddings.tok_embeddings.weight"].astype(np.float16)
        hidden = self._op("Cast", self._op("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        hidden = self._norm(hidden, "embeddings.norm")
        biases = self._attention_biases(list(dict.fromkeys(each.window for each in layers)))
        rotations = {theta: self._rotation(theta) for theta in dict.fromkeys(each.rope_theta for each in layers)}
        for layer, attention in enumerate(layers):
            first_only = first_token_only and layer == len(layers) - 1
            hidden = self._attend(hidden, layer, biases[attention.window], rotations[attention.rope_theta], first_only)
            hidden = self._feed_forward(hidden, layer)
        hidden = self._norm(hidden, "final_norm")

        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
            for name in ("input_ids", "attention_mask")
        ]
        output = helper.make_tensor_value_info(hidden, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "modernbert", inputs, [output], initializer=self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _attend(self, hidden: str, layer: int, bias: str, rotation: list[str], first_only: bool) -> str:
        heads = self._architecture.heads
        normed = self._quantize(self._norm(hidden, f"layers.{layer}.attn_norm") if layer else hidden)
        query, key, value = (self._project(normed, part) for part in np.split(self._matrix(layer, "attn.Wqkv"), 3))
        query = self._op("RotaryEmbedding", query, *rotation, domain=_MICROSOFT, interleaved=0)
        key = self._op("RotaryEmbedding", key, *rotation, domain=_MICROSOFT, interleaved=0)
        if first_only:  # Only the pooled position is needed from here on.
            hidden = self._first(hidden, axis=1)
            query = self._first(query, axis=1)
            bias = self._first(bias, axis=2)
        # The empty names leave out two optional inputs: the projections' bias, and a padding mask.
        mixed = self._op("MultiHeadAttention", query, key, value, "", "", bias, domain=_MICROSOFT, num_heads=heads)
        return self._op("Add", hidden, self._project(self._quantize(mixed), self._matrix(layer, "attn.Wo")))

    def _feed_forward(self, hidden: str, layer: int) -> str:
        normed = self._quantize(self._norm(hidden, f"layers.{layer}.mlp_norm"))
        active, gate = (self._project(normed, half) for half in np.split(self._matrix(layer, "mlp.Wi"), 2))
        gated = self._op("Mul", self._activate(active), gate)
        return self._op("Add", hidden, self._project(self._quantize(gated), self._matrix(layer, "mlp.Wo")))

    def _activate(self, rows: str) -> str:
        match self._architecture.activation:
            case "gelu":
                return self._op("Gelu", rows, domain=_MICROSOFT)
            case "gelu_tanh":
                return self._op("FastGelu", rows, domain=_MICROSOFT)
            case "silu":
                return self._op("Mul", rows, self._op("Sigmoid", rows))
            case "relu":
                return self._op("Relu", rows)

    def _quantize(self, rows: str) -> tuple[str, str]:
        """Activations as 8-bit integers, and the scale of each row.

        Each token gets its own scale, so a vector does not depend on the rest of its batch.
        """
        if not self._quantized:
            return rows, ""
        peak = self._op("Max", self._op("ReduceMax", self._op("Abs", rows), axes=[-1]), np.float32(1e-12))
        # Unsigned, because the signed kernels are several times slower.
        return self._op("QuantizeLinear", self._op("Div", rows, peak), np.float32(1 / 127), np.uint8(128)), peak

    def _project(self, quantized: tuple[str, str], matrix: np.ndarray) -> str:
        """Multiply the result of `_quantize` by a weight matrix, which is quantized per output channel."""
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

    def _attention_biases(self, windows: list[int | None]) -> dict[int | None, str]:
        """For each window, a bias (batch x 1 x queries x keys) that masks padding and all beyond the window."""
        length = self._op("Gather", self._op("Shape", "input_ids"), np.int64(1))
        positions = self._op("Range", np.int64(0), length, np.int64(1))
        distance = self._op("Abs", self._op("Sub", self._op("Unsqueeze", positions, np.array([1])), positions))
        present = self._op("Cast", self._op("Unsqueeze", "attention_mask", np.array([1, 2])), to=TensorProto.BOOL)

        def within(reach: int) -> str:
            seen = self._op("And", present, self._op("LessOrEqual", distance, np.int64(reach)))
            return self._op("Where", seen, np.float32(0), np.float32(_MASKED))

        return {window: within(MAX_POSITIONS if window is None else window) for window in windows}

    def _rotation(self, base: float) -> list[str]:
        """The inputs that RotaryEmbedding needs for one base: the first position, the cosines and the sines."""
        head_size = self._architecture.hidden_size // self._architecture.heads
        angles = np.outer(np.arange(MAX_POSITIONS), float(base) ** (-np.arange(0, head_size, 2) / head_size))
        tables = np.array([0]), np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        return [self._constant(table) for table in tables]

    def _first(self, tensor: str, axis: int) -> str:
        """Keep only position 0 along an axis."""
        return self._op("Slice", tensor, np.array([0]), np.array([1]), np.array([axis]))

    def _norm(self, hidden: str, name: str) -> str:
        scale = self._weights[f"{name}.weight"].astype(np.float32)
        return self._op("LayerNormalization", hidden, scale, axis=-1, epsilon=self._architecture.norm_eps)

    def _matrix(self, layer: int, name: str) -> np.ndarray:
        return self._weights[f"layers.{layer}.{name}.weight"].astype(np.float32)

    def _constant(self, array: np.ndarray | np.generic) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def _op(self, kind: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        """Add one node. An input is a tensor's name, or an array that becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output
