"""From a model's name to a folder that can be run. It peaks high, so the daemon gives it a short-lived process."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from filelock import FileLock

from ..errors import VectrError
from ..web import shown_url
from ..workspace import make_folder, write_atomically
from . import optimum_export
from .conventions import Conventions, UnsupportedModelError, known_prompts, read_conventions, read_json, unsupported
from .model_folder import BUILDER_VERSION, Manifest, ModelFolder
from .modernbert_config import TRANSFORMERS_5_KEYS, can_build, depends_on, read_architecture, why_not_buildable

_GRAPH_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
_USE_AN_ENDPOINT = (
    "Choose another model, or serve this one from an endpoint and set VECTR_EMBED_URL "
    "(for memory, VECTR_MEMORY_EMBED_URL)"
)

Report = Callable[[int, int], None]


class _Plan(NamedTuple):
    """How a model's files become a graph: by our own builder, as the graph that they include, or by optimum."""

    way: Literal["builtin", "ready", "optimum"]
    source: Path
    # For a ready graph, that graph.
    weights: Path
    config: dict[str, Any]
    conventions: Conventions


def prepare_model(model: ModelFolder, report: Report = lambda done, total: None) -> None:
    if model.manifest():
        return
    with FileLock(make_folder(model.path) / "build.lock"):
        if model.manifest():  # Another workspace has just built it.
            return
        model.discard()
        model.unquantized_graph.unlink(missing_ok=True)
        manifest = _probed(model) if model.choice.url else _built(model, report)
        write_atomically(model.manifest_file, msgspec.json.encode(manifest))


def prepare_unquantized(model: ModelFolder) -> Path:
    """The graph for a GPU. Its vectors pass for the quantized graph's, to which they have a cosine of 0.999."""
    from . import modernbert

    with FileLock(model.path / "build.lock"):
        if not model.unquantized_graph.exists():
            plan = _plan(model, lambda done, total: None)
            # The model's files may have been replaced since it was built.
            if plan.way != "builtin" or _fingerprint(model, plan) != model.fingerprint():
                return model.graph
            draft, pooling = model.path / "draft.onnx", plan.conventions.pooling
            modernbert.build_graph(read_architecture(plan.config), plan.weights, draft, pooling, quantized=False)
            draft.replace(model.unquantized_graph)
    return model.unquantized_graph


def _probed(model: ModelFolder) -> Manifest:
    from .endpoint import Endpoint

    width = Endpoint(model.choice).vectors(["probe"], attempts=1).shape[1]
    prompts = model.choice.prompts or known_prompts(model.name)
    fingerprint = hashlib.sha256(f"{shown_url(model.choice.url)} {model.name} {width} {prompts}".encode()).hexdigest()
    return Manifest(fingerprint[:16], query_prompt=prompts[0], document_prompt=prompts[1], width=width)


def _built(model: ModelFolder, report: Report) -> Manifest:
    try:
        plan = _plan(model, report)
        _write_graph(model, plan)
        _write_tokenizer(model, plan)
    except UnsupportedModelError as error:
        raise VectrError(f"{model.name} cannot be run exactly: {error}. {_USE_AN_ENDPOINT}") from None
    except VectrError:
        raise
    except Exception as error:  # The errors of safetensors, tokenizers, onnx and optimum have no narrower base.
        raise VectrError(f"could not build {model.name}: {error}") from error
    return Manifest(
        fingerprint=_fingerprint(model, plan),
        pooling=plan.conventions.pooling,
        pad_id=plan.config.get("pad_token_id") or 0,
        query_prompt=plan.conventions.prompts[0],
        document_prompt=plan.conventions.prompts[1],
        most_tokens=plan.conventions.most_tokens,
        width=plan.conventions.width,
        checksums=model.checksums(),
        builder_version=BUILDER_VERSION,
        is_corrected=bool(_corrections(plan)),
    )


def _plan(model: ModelFolder, report: Report) -> _Plan:
    from .download import WEIGHTS, fetch_model, ready_graph

    source = fetch_model(model.name, report, model.route)
    ready = ready_graph(source) if model.route == "builtin" else None
    for needed in ("config.json", "tokenizer.json", *([] if ready else [WEIGHTS])):
        if not (source / needed).exists():
            raise VectrError(f"{model.name} has no {needed}")
    config, weights = read_json(source / "config.json"), source / WEIGHTS
    conventions = read_conventions(model.name, source, model.choice.prompts)
    if model.route == "builtin" and weights.exists() and can_build(config):
        return _Plan("builtin", source, weights, config, conventions)
    if ready:
        return _Plan("ready", source, ready, config, conventions)
    return _Plan("optimum", source, weights, config, conventions)


def _write_graph(model: ModelFolder, plan: _Plan) -> None:
    from . import modernbert

    pad_id, vocab_size = plan.config.get("pad_token_id") or 0, plan.config.get("vocab_size") or 2**31
    if not isinstance(pad_id, int) or pad_id >= vocab_size:
        raise unsupported("config.json", "pad_token_id", pad_id)
    if plan.way == "builtin":
        modernbert.build_graph(read_architecture(plan.config), plan.weights, model.graph, plan.conventions.pooling)
    elif plan.way == "ready":
        _copy_graph(plan.weights, model)
    elif model.route == "optimum":
        optimum_export.build_graph(plan.source, model.graph)
    else:
        _fall_back_on_optimum(model, plan)


def _fall_back_on_optimum(model: ModelFolder, plan: _Plan) -> None:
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


def _copy_graph(graph: Path, model: ModelFolder) -> None:
    import onnx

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


def _write_tokenizer(model: ModelFolder, plan: _Plan) -> None:
    from tokenizers import Tokenizer, normalizers

    original = plan.source / "tokenizer.json"
    tokenizer = Tokenizer.from_file(str(original))  # One that does not load must fail now, not in each worker.
    if not plan.conventions.lowercases:
        shutil.copyfile(original, model.tokenizer)
        return
    own_steps = [tokenizer.normalizer] if tokenizer.normalizer else []
    tokenizer.normalizer = normalizers.Sequence([normalizers.Lowercase(), *own_steps])
    tokenizer.save(str(model.tokenizer))


def _corrections(plan: _Plan) -> list[str]:
    """What this model needs that builder version 1 overlooked. Most need nothing, and keep their fingerprint."""
    conventions, found = plan.conventions, []
    if plan.way == "builtin" and depends_on(plan.config, ("hidden_activation", *TRANSFORMERS_5_KEYS)):
        found.append("architecture")
    if plan.way == "optimum" and optimum_export.keys_unknown_to_transformers_4(plan.config):
        found.append("architecture")
    if conventions.lowercases:
        found.append("lowercase")
    if conventions.width:
        found.append(f"width={conventions.width}")
    if conventions.is_limited_by_tokenizer:
        found.append(f"tokens={conventions.most_tokens}")
    return found


def _fingerprint(model: ModelFolder, plan: _Plan) -> str:
    """Equal wherever the same weights are built the same way, whatever the model is called.

    Archives and memory stores hold fingerprints, so a model whose vectors have not changed must keep its own.
    """
    recipe = f"{model.recipe} {plan.conventions.pooling}"
    if plan.way == "optimum" and model.route != "optimum":
        recipe += "optimum"
    if any(plan.conventions.prompts):
        recipe += "|".join(plan.conventions.prompts)
    digest = hashlib.sha256("\0".join([recipe, *_corrections(plan)]).encode())
    for path in (plan.source / "config.json", plan.source / "tokenizer.json", plan.weights):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
