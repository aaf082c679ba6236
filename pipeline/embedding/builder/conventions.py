"""How a model is meant to be used, according to its sentence-transformers files.

They set its pooling, prompts, length, case and width. Whatever they ask for is either followed, or refused by name.
"""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from tokenizers import Tokenizer

from ...errors import VectrError
from ..types import Pooling, Prompts, known_prompts

_MODULES = "modules.json"
_MODEL_SETTINGS = "config_sentence_transformers.json"
_ENCODER_SETTINGS = "sentence_bert_config.json"
_TOKENIZER_SETTINGS = "tokenizer_config.json"
_ADAPTER = "adapter_config.json"
# Besides these, there is the pooling's file, which modules.json names.
SETTINGS_FILES = (_MODULES, _MODEL_SETTINGS, _ENCODER_SETTINGS, _TOKENIZER_SETTINGS, _ADAPTER)

_MAX_TOKENS = 512
_POOLINGS: dict[str, Pooling] = {
    "cls": "cls",
    "cls_token": "cls",
    "lasttoken": "lasttoken",
    "max": "max",
    "max_tokens": "max",
    "mean": "mean",
    "mean_tokens": "mean",
    # It differs from the mean only in length, and vectors are normalized.
    "mean_sqrt_len_tokens": "mean",
}
_NO_EFFECT_AFTER_POOLING = ("Normalize", "Dropout")
# These may be stated only with these values.
_PLAIN_ENCODER_SETTINGS = {
    "transformer_task": "feature-extraction",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
    "module_output_name": "token_embeddings",
}
_FOLLOWED_ENCODER_SETTINGS = ("max_seq_length", "model_max_length", "do_lower_case")
# These say how to load the model, and have no bearing on its vectors.
_LOADING_OPTIONS = (
    "add_pooling_layer",
    "attn_implementation",
    "backend",
    "dtype",
    "padding_side",
    "safe_serialization",
    "torch_dtype",
    "trust_remote_code",
    "unpad_inputs",
)

T = TypeVar("T")


class UnsupportedModelError(VectrError):
    """A model's files ask for something that would have to be ignored."""

    def refusal(self, model: str) -> VectrError:
        """The error for the user, which names the model and a way out."""
        return VectrError(
            f"{model} cannot be run exactly: {self}. Choose another model, or serve this one from an endpoint and "
            "set VECTR_EMBED_URL (for memory, VECTR_MEMORY_EMBED_URL)"
        )


def unsupported(file: str, key: str, value: object) -> UnsupportedModelError:
    """The error for one setting in one of a model's files."""
    return UnsupportedModelError(f"{key} is {json.dumps(value)[:200]} in {file}, which Vectr does not implement")


class Conventions(NamedTuple):
    """What must be done around a model's graph to get the vectors that its authors intend."""

    pooling: Pooling
    prompts: Prompts
    max_tokens: int
    # Whether the tokenizer's settings, rather than the model's, set that limit.
    is_limited_by_tokenizer: bool
    # Whether texts must be lowercased for a tokenizer that would not do so itself.
    lowercases: bool
    # How many of a vector's first dimensions are kept. 0 is all.
    width: int


class _PipelineModule(msgspec.Struct):
    """An entry of modules.json: one step of the model's pipeline."""

    type: str
    path: str = ""

    @property
    def kind(self) -> str:
        """The class's name, whose module differs between releases. A class from elsewhere keeps its whole path."""
        return self.type.rpartition(".")[2] if self.type.startswith("sentence_transformers.") else self.type


class _ModelSettings(msgspec.Struct):
    model_type: str | None = None
    prompts: dict[str, str | None] | None = None
    default_prompt_name: str | None = None
    truncate_dim: int | None = None


class _TokenizerFile(msgspec.Struct):
    normalizer: dict[str, Any] | None = None


def read_json(path: Path, shape: type[T] = dict[str, Any]) -> T:
    """The file's value, checked against `shape`. A missing file reads as an empty object."""
    try:
        return msgspec.convert(json.loads(path.read_bytes()) if path.exists() else {}, shape)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise VectrError(f"{path} does not parse: {error}") from None


def read_conventions(name: str, source: Path, prompts: Prompts | None = None) -> Conventions:
    """Read the conventions from a model's folder. `prompts` replace the model's own."""
    if (source / _ADAPTER).exists():
        raise UnsupportedModelError(f"it has an adapter ({_ADAPTER}), which Vectr does not apply")
    settings = read_json(source / _MODEL_SETTINGS, _ModelSettings)
    if settings.model_type not in (None, "SentenceTransformer"):
        raise unsupported(_MODEL_SETTINGS, "model_type", settings.model_type)
    if settings.truncate_dim is not None and settings.truncate_dim < 1:
        raise unsupported(_MODEL_SETTINGS, "truncate_dim", settings.truncate_dim)
    _check_modules(source)
    prompts = prompts or _stated_prompts(settings) or known_prompts(name)
    encoder = _encoder_settings(source)
    tokenizer = read_json(source / _TOKENIZER_SETTINGS)
    _check_tokenizer(source, tokenizer)
    positions = read_json(source / "config.json").get("max_position_embeddings")
    model_limit = _token_limit(encoder.get("max_seq_length") or positions)
    tokenizer_limit = _token_limit((tokenizer | encoder).get("model_max_length"))
    is_limited_by_tokenizer = not encoder.get("max_seq_length") and tokenizer_limit < model_limit
    return Conventions(
        pooling=_pooling(source, has_prompts=any(prompts)),
        prompts=prompts,
        max_tokens=tokenizer_limit if is_limited_by_tokenizer else model_limit,
        is_limited_by_tokenizer=is_limited_by_tokenizer,
        lowercases=bool(encoder.get("do_lower_case")) and not _tokenizer_lowercases(source),
        width=settings.truncate_dim or 0,
    )


def pooling_file(source: Path) -> str:
    """The path of the pooling's settings in the model's folder."""
    folder = next((each.path for each in _modules(source) if each.kind == "Pooling"), "1_Pooling")
    if not re.fullmatch(r"\w[\w.-]*", folder):
        raise unsupported(_MODULES, "the pooling's path", folder)
    return f"{folder}/config.json"


def _modules(source: Path) -> list[_PipelineModule]:
    return read_json(source / _MODULES, list[_PipelineModule]) if (source / _MODULES).exists() else []


def _check_modules(source: Path) -> None:
    """Refuse any pipeline but an encoder, then a pooling, then steps that leave a vector's direction alone."""
    modules = _modules(source)
    if not modules:
        return
    for position, module in enumerate(modules):
        allowed = {0: ("Transformer",), 1: ("Pooling",)}.get(position, _NO_EFFECT_AFTER_POOLING)
        if module.kind not in allowed:
            raise unsupported(_MODULES, f"module {position}", module.type)
    if modules[0].path not in ("", "."):
        raise unsupported(_MODULES, "the encoder's path", modules[0].path)
    if len(modules) < 2:
        raise UnsupportedModelError(f"{_MODULES} lists no Pooling module")
    if not (source / pooling_file(source)).exists():
        raise VectrError(f"{pooling_file(source)} is missing, though {_MODULES} lists it")


def _pooling(source: Path, has_prompts: bool) -> Pooling:
    file = pooling_file(source)
    stated = read_json(source / file)
    # Older files have a flag for each mode, and newer ones name the mode.
    flagged = [
        key.removeprefix("pooling_mode_") for key, on in stated.items() if on and key.startswith("pooling_mode_")
    ]
    modes = stated.get("pooling_mode") or flagged or "mean"
    if isinstance(modes, list) and len(modes) == 1:
        modes = modes[0]
    if not isinstance(modes, str) or modes not in _POOLINGS:
        raise unsupported(file, "pooling_mode", modes)
    pooling = _POOLINGS[modes]
    if has_prompts and pooling in ("mean", "max") and not stated.get("include_prompt", True):
        raise unsupported(file, "include_prompt", False)
    return pooling


def _stated_prompts(settings: _ModelSettings) -> Prompts | None:
    """The prompts in the model's own settings. None if it has none."""
    prompts = settings.prompts or {}
    query = prompts.get("query") or ""
    document = prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or ""
    if query or document:
        return query, document
    if settings.default_prompt_name is None:
        return None
    if settings.default_prompt_name not in prompts:
        raise VectrError(f"the default_prompt_name in {_MODEL_SETTINGS} is none of its prompts")
    default = prompts[settings.default_prompt_name]
    return (default, default) if default else None


def _encoder_settings(source: Path) -> dict[str, Any]:
    """The encoder's settings, flattened to include those that it passes to its model and its tokenizer."""
    settings: dict[str, Any] = {}
    for key, value in read_json(source / _ENCODER_SETTINGS).items():
        if key.endswith(("_args", "_kwargs")) and isinstance(value, dict):
            settings.update(value)
        else:
            settings[key] = value
    for key, value in settings.items():
        is_known = key in _FOLLOWED_ENCODER_SETTINGS or key in _LOADING_OPTIONS
        if not is_known and value not in (None, _PLAIN_ENCODER_SETTINGS.get(key)):
            raise unsupported(_ENCODER_SETTINGS, key, value)
    return settings


def _check_tokenizer(source: Path, settings: dict[str, Any]) -> None:
    """Refuse settings that would override tokenizer.json, which Vectr runs as it is."""
    if settings.get("truncation_side") not in (None, "right"):
        raise unsupported(_TOKENIZER_SETTINGS, "truncation_side", settings["truncation_side"])
    if settings.get("split_special_tokens"):
        raise unsupported(_TOKENIZER_SETTINGS, "split_special_tokens", True)
    lowercases = settings.get("do_lower_case")
    if lowercases is not None:
        normalizer = read_json(source / "tokenizer.json", _TokenizerFile).normalizer or {}
        if normalizer.get("type") == "BertNormalizer" and normalizer.get("lowercase") != lowercases:
            raise UnsupportedModelError(f"do_lower_case in {_TOKENIZER_SETTINGS} contradicts tokenizer.json")


def _tokenizer_lowercases(source: Path) -> bool:
    normalizer = Tokenizer.from_file(str(source / "tokenizer.json")).normalizer
    return normalizer is not None and "A" not in normalizer.normalize_str("A")


def _token_limit(stated: object) -> int:
    if isinstance(stated, int | float) and stated > 0:
        return int(min(_MAX_TOKENS, stated))
    return _MAX_TOKENS
