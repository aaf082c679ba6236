"""Reads a ModernBERT config.json as transformers 4 and 5 do, and refuses what our graph does not implement."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from .conventions import UnsupportedModelError, unsupported

Activation = Literal["gelu", "gelu_tanh", "silu", "relu"]

# transformers 4 does not read these.
TRANSFORMERS_5_KEYS = ("rope_parameters", "layer_types", "sliding_window", "is_causal", "per_layer_config")

_FILE = "config.json"
_GLOBAL = "full_attention"
_LOCAL = "sliding_attention"
_ACTIVATIONS: dict[str, Activation] = {
    "gelu": "gelu",
    "gelu_python": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_fast": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "silu": "silu",
    "swish": "silu",
    "relu": "relu",
}
_MUST_BE_OFF = (
    "attention_bias",
    "mlp_bias",
    "norm_bias",
    "is_causal",
    "per_layer_config",
    "pruned_heads",
    "quantization_config",
)
_PLAIN_ROPE = {"rope_type": "default", "type": "default", "partial_rotary_factor": 1}

_Count = Annotated[int, msgspec.Meta(gt=0)]
_Positive = Annotated[float, msgspec.Meta(gt=0)]


class _StatedConfig(msgspec.Struct):
    """The values that our graph follows, with transformers' defaults."""

    vocab_size: _Count = 50_368
    hidden_size: _Count = 768
    intermediate_size: _Count = 1_152
    num_hidden_layers: Annotated[int, msgspec.Meta(gt=0, le=1_000)] = 22
    num_attention_heads: _Count = 12
    hidden_activation: str = "gelu"
    norm_eps: Annotated[float, msgspec.Meta(ge=0)] = 1e-5
    local_attention: int = 128
    sliding_window: int | None = None
    global_attn_every_n_layers: _Count = 3
    layer_types: list[str] | None = None
    global_rope_theta: _Positive = 160_000.0
    local_rope_theta: _Positive | None = 10_000.0
    rope_parameters: dict[str, Any] | None = None
    rope_scaling: dict[str, Any] | None = None


class LayerAttention(NamedTuple):
    """How one layer attends."""

    # How many positions a token sees on either side. None is all of them.
    window: int | None
    rope_theta: float


class Architecture(NamedTuple):
    """All that shapes a ModernBERT encoder, whichever way its config.json spelt it."""

    vocab_size: int
    hidden_size: int
    intermediate_size: int
    heads: int
    activation: Activation
    norm_eps: float
    layers: tuple[LayerAttention, ...]


def is_modernbert(config: dict[str, Any]) -> bool:
    return config.get("model_type") == "modernbert"


def read_architecture(config: dict[str, Any]) -> Architecture:
    """What config.json describes. Raises UnsupportedModelError, naming the value, if our graph cannot follow it.

    A key that transformers' encoder never reads, such as `classifier_pooling`, cannot change a vector.
    """
    if not is_modernbert(config):
        raise unsupported(_FILE, "model_type", config.get("model_type"))
    refuse_custom_code(config)
    for key in _MUST_BE_OFF:
        if config.get(key):
            raise unsupported(_FILE, key, config[key])
    try:
        stated = msgspec.convert(config, _StatedConfig)
    except msgspec.ValidationError as error:
        raise UnsupportedModelError(f"{_FILE} is not valid: {error}") from None
    if stated.hidden_activation not in _ACTIVATIONS:
        raise unsupported(_FILE, "hidden_activation", stated.hidden_activation)
    head_size, remainder = divmod(stated.hidden_size, stated.num_attention_heads)
    if remainder or head_size % 2:
        raise unsupported(_FILE, "num_attention_heads", stated.num_attention_heads)
    for key, usual in {"head_dim": head_size, "partial_rotary_factor": 1}.items():
        if config.get(key) not in (None, usual):
            raise unsupported(_FILE, key, config[key])
    return Architecture(
        vocab_size=stated.vocab_size,
        hidden_size=stated.hidden_size,
        intermediate_size=stated.intermediate_size,
        heads=stated.num_attention_heads,
        activation=_ACTIVATIONS[stated.hidden_activation],
        norm_eps=stated.norm_eps,
        layers=tuple(_attention(stated, layer_type) for layer_type in _layer_types(stated)),
    )


def why_not_buildable(config: dict[str, Any]) -> str | None:
    """Why our own graph cannot follow this config, in words for the user. None if it can."""
    try:
        read_architecture(config)
    except UnsupportedModelError as error:
        return str(error)
    return None


def can_build(config: dict[str, Any]) -> bool:
    return why_not_buildable(config) is None


def depends_on(config: dict[str, Any], keys: Collection[str]) -> bool:
    """Whether a reader that overlooks these keys would run another model. True if that cannot be told."""
    rest = {key: value for key, value in config.items() if key not in keys}
    if not (can_build(config) and can_build(rest)):
        return True
    return read_architecture(rest) != read_architecture(config)


def refuse_custom_code(config: dict[str, Any]) -> None:
    """Refuse a model that brings its own code. We do not run that, and without it the vectors would differ."""
    classes = config.get("auto_map")
    if isinstance(classes, dict) and "AutoModel" in classes:
        raise unsupported(_FILE, "auto_map.AutoModel", classes["AutoModel"])


def _layer_types(stated: _StatedConfig) -> list[str]:
    if stated.layer_types is None:
        period = stated.global_attn_every_n_layers
        return [_LOCAL if layer % period else _GLOBAL for layer in range(stated.num_hidden_layers)]
    if len(stated.layer_types) != stated.num_hidden_layers:
        raise UnsupportedModelError(
            f"{_FILE} has {len(stated.layer_types)} layer_types, but num_hidden_layers is {stated.num_hidden_layers}"
        )
    return stated.layer_types


def _attention(stated: _StatedConfig, layer_type: str) -> LayerAttention:
    if layer_type == _GLOBAL:
        return LayerAttention(None, _rope_theta(stated, _GLOBAL, stated.global_rope_theta))
    if layer_type != _LOCAL:
        raise unsupported(_FILE, "layer_types", layer_type)
    window = stated.local_attention // 2 if stated.sliding_window is None else stated.sliding_window
    if window < 0:
        raise UnsupportedModelError(f"{_FILE} has a negative local_attention or sliding_window")
    return LayerAttention(window, _rope_theta(stated, _LOCAL, stated.local_rope_theta or stated.global_rope_theta))


def _rope_theta(stated: _StatedConfig, layer_type: str, default: float) -> float:
    """The base of the rotary embedding for one type of layer. Any scaling of it is refused."""
    by_layer_type = stated.rope_parameters or {}
    for key, value in by_layer_type.items():
        if key not in (_GLOBAL, _LOCAL) or not isinstance(value, dict | None):
            raise unsupported(_FILE, f"rope_parameters.{key}", value)
    parameters = dict(by_layer_type.get(layer_type) or {})
    theta = parameters.pop("rope_theta", default)
    if not isinstance(theta, int | float) or not theta > 0:
        raise unsupported(_FILE, f"rope_parameters.{layer_type}.rope_theta", theta)
    for key, rope in (("rope_scaling", stated.rope_scaling or {}), (f"rope_parameters.{layer_type}", parameters)):
        if any(value not in (None, _PLAIN_ROPE.get(name)) for name, value in rope.items()):
            raise unsupported(_FILE, key, rope)
    return float(theta)
