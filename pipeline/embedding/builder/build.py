"""Building a local model: choosing where its graph comes from, writing its files, and giving it a fingerprint."""

import hashlib
import shutil
from pathlib import Path
from typing import Any, Literal, NamedTuple

import onnx
from tokenizers import Tokenizer, normalizers

from ...errors import VectrError
from ..types import BUILDER_VERSION, Manifest, ModelFiles
from . import modernbert, optimum_export
from .conventions import Conventions, UnsupportedModelError, read_conventions, read_json, unsupported
from .download import WEIGHTS, bundled_graph, fetch_model
from .modernbert_config import TRANSFORMERS_5_KEYS, can_build, depends_on, read_architecture, why_not_buildable

_GRAPH_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")


class _BuildPlan(NamedTuple):
    """A model's original files, and how they become a graph."""

    # By our own ModernBERT builder, as the graph that came with the files, or by optimum.
    method: Literal["builtin", "bundled", "optimum"]
    source: Path
    # For a bundled graph, that graph.
    weights: Path
    config: dict[str, Any]
    conventions: Conventions


def build_model(model: ModelFiles, source: Path) -> Manifest:
    """Write a model's graph and tokenizer from its original files. The caller holds its lock, and saves the result."""
    try:
        plan = _plan(model, source)
        _write_graph(model, plan)
        _write_tokenizer(model, plan)
    except UnsupportedModelError as error:
        raise error.refusal(model.name) from None
    except VectrError:
        raise
    except Exception as error:  # The errors of safetensors, tokenizers, onnx and optimum have no narrower base.
        raise VectrError(f"could not build {model.name}: {error}") from error
    query_prompt, document_prompt = plan.conventions.prompts
    return Manifest(
        fingerprint=_fingerprint(model, plan),
        pooling=plan.conventions.pooling,
        pad_id=plan.config.get("pad_token_id") or 0,
        query_prompt=query_prompt,
        document_prompt=document_prompt,
        most_tokens=plan.conventions.max_tokens,
        width=plan.conventions.width,
        checksums=model.checksums(),
        builder_version=BUILDER_VERSION,
        is_corrected=bool(_corrections(plan)),
    )


def build_unquantized(model: ModelFiles) -> bool:
    """Write a built model's float32 graph, and say whether that was possible. The caller holds its lock.

    Its vectors share the quantized graph's fingerprint: the two have a cosine of 0.999.
    """
    plan = _plan(model, fetch_model(model.name, route=model.choice.route))
    # The model's original files may have been replaced since it was built.
    if plan.method != "builtin" or _fingerprint(model, plan) != model.fingerprint():
        return False
    draft = model.path / "draft.onnx"
    architecture = read_architecture(plan.config)
    modernbert.build_graph(architecture, plan.weights, draft, plan.conventions.pooling, quantized=False)
    draft.replace(model.unquantized_graph)
    return True


def export_reference(model: ModelFiles, folder: Path) -> Path:
    """Export a model's float32 graph with optimum, and return its path."""
    return optimum_export.export_float32(fetch_model(model.name), folder)


def _plan(model: ModelFiles, source: Path) -> _BuildPlan:
    route = model.choice.route
    bundled = bundled_graph(source) if route == "builtin" else None
    required = ["config.json", "tokenizer.json"]
    if not bundled:
        required.append(WEIGHTS)
    for name in required:
        if not (source / name).exists():
            raise VectrError(f"{model.name} has no {name}")
    config = read_json(source / "config.json")
    conventions = read_conventions(model.name, source, model.choice.prompts)
    weights = source / WEIGHTS
    if route == "builtin" and weights.exists() and can_build(config):
        method = "builtin"
    elif bundled:
        method = "bundled"
        weights = bundled
    else:
        method = "optimum"
    return _BuildPlan(method=method, source=source, weights=weights, config=config, conventions=conventions)


def _write_graph(model: ModelFiles, plan: _BuildPlan) -> None:
    pad_id = plan.config.get("pad_token_id") or 0
    vocab_size = plan.config.get("vocab_size") or 2**31
    if not isinstance(pad_id, int) or pad_id >= vocab_size:
        raise unsupported("config.json", "pad_token_id", pad_id)
    if plan.method == "builtin":
        modernbert.build_graph(read_architecture(plan.config), plan.weights, model.graph, plan.conventions.pooling)
    elif plan.method == "bundled":
        _copy_graph(plan.weights, model)
    elif model.choice.route == "optimum":
        optimum_export.build_graph(plan.source, model.graph)
    else:
        _fall_back_on_optimum(model, plan)


def _fall_back_on_optimum(model: ModelFiles, plan: _BuildPlan) -> None:
    """Export a model that our builder refuses. If that fails too, the error names both causes."""
    refusal = why_not_buildable(plan.config)
    if not optimum_export.is_installed():
        raise UnsupportedModelError(
            f"{refusal}, and it has no ready ONNX graph. optimum may convert it: "
            "install the `export` extra and set VECTR_EMBED_ROUTE=optimum"
        )
    try:
        optimum_export.build_graph(plan.source, model.graph)
    except OSError:
        raise
    except Exception as error:
        raise UnsupportedModelError(f"{refusal}, and the export failed: {error}") from error


def _copy_graph(graph: Path, model: ModelFiles) -> None:
    """Copy a bundled graph into the cache, if it is a plain encoder."""
    declared = onnx.load(graph, load_external_data=False).graph
    constants = {each.name for each in declared.initializer}
    for each in declared.input:
        if each.name not in _GRAPH_INPUTS and each.name not in constants:
            raise unsupported(graph.name, "an input", each.name)
    if "logits" in declared.output[0].name:  # A classifier's or a language model's scores are no embedding.
        raise unsupported(graph.name, "the output", declared.output[0].name)
    # A large graph keeps its weights in a file beside it.
    for data in graph.parent.glob(f"{graph.name}?data"):
        shutil.copyfile(data, model.path / data.name)
    shutil.copyfile(graph, model.graph)


def _write_tokenizer(model: ModelFiles, plan: _BuildPlan) -> None:
    original = plan.source / "tokenizer.json"
    tokenizer = Tokenizer.from_file(str(original))  # One that does not load must fail now, not in each worker.
    if not plan.conventions.lowercases:
        shutil.copyfile(original, model.tokenizer)
        return
    own_steps = [tokenizer.normalizer] if tokenizer.normalizer else []
    tokenizer.normalizer = normalizers.Sequence([normalizers.Lowercase(), *own_steps])
    tokenizer.save(str(model.tokenizer))


def _corrections(plan: _BuildPlan) -> list[str]:
    """What this model needs that builder version 1 overlooked. Most need nothing, and keep their fingerprint."""
    conventions = plan.conventions
    found = []
    if plan.method == "builtin" and depends_on(plan.config, ("hidden_activation", *TRANSFORMERS_5_KEYS)):
        found.append("architecture")
    if plan.method == "optimum" and optimum_export.keys_unknown_to_transformers_4(plan.config):
        found.append("architecture")
    if conventions.lowercases:
        found.append("lowercase")
    if conventions.width:
        found.append(f"width={conventions.width}")
    if conventions.is_limited_by_tokenizer:
        found.append(f"tokens={conventions.max_tokens}")
    return found


def _fingerprint(model: ModelFiles, plan: _BuildPlan) -> str:
    """A hash that is equal wherever the same weights are built the same way, whatever the model is called.

    Archives and memory stores hold fingerprints, so a model whose vectors have not changed must keep its own.
    """
    recipe = f"{model.recipe} {plan.conventions.pooling}"
    if plan.method == "optimum" and model.choice.route != "optimum":
        recipe += "optimum"
    if any(plan.conventions.prompts):
        recipe += "|".join(plan.conventions.prompts)
    digest = hashlib.sha256("\0".join([recipe, *_corrections(plan)]).encode())
    for path in (plan.source / "config.json", plan.source / "tokenizer.json", plan.weights):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
