"""From a model's name to a folder that can be run. It peaks high, so the daemon gives it a short-lived process."""

import hashlib
import shutil
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import msgspec
from filelock import FileLock

from ..errors import VectrError
from ..web import shown_url
from ..workspace.state import make_folder, write_atomically
from .conventions import most_tokens_of, pooling_of, prompts_of, read_json
from .model_folder import Manifest, ModelFolder

Report = Callable[[int, int], None]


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
    from .download import fetch_model

    with FileLock(model.path / "build.lock"):
        if not model.unquantized_graph.exists():
            source = fetch_model(model.name, lambda *_: None, model.route)
            if model.route != "builtin" or not modernbert.can_build(source):
                return model.graph
            modernbert.build_graph(source, draft := model.path / "draft.onnx", pooling_of(source), quantized=False)
            draft.replace(model.unquantized_graph)
    return model.unquantized_graph


def _probed(model: ModelFolder) -> Manifest:
    from .endpoint import Endpoint

    width = Endpoint(model.choice).vectors(["probe"], attempts=1).shape[1]
    prompts = model.choice.prompts or prompts_of(model.name)
    fingerprint = hashlib.sha256(f"{shown_url(model.choice.url)} {model.name} {width} {prompts}".encode()).hexdigest()
    return Manifest(fingerprint[:16], query_prompt=prompts[0], document_prompt=prompts[1], width=width)


def _built(model: ModelFolder, report: Report) -> Manifest:
    from . import modernbert, optimum_export
    from .download import WEIGHTS, fetch_model, ready_graph

    source = fetch_model(model.name, report, model.route)
    ready = ready_graph(source) if model.route == "builtin" else None
    for needed in ("config.json", "tokenizer.json", *([] if ready else [WEIGHTS])):
        if not (source / needed).exists():
            raise VectrError(f"{model.name} has no {needed}")
    pooling, weights, way = pooling_of(source), source / WEIGHTS, ""
    if model.route == "builtin" and weights.exists() and modernbert.can_build(source):
        modernbert.build_graph(source, model.graph, pooling)
    elif ready:
        # A large graph keeps its weights in a file beside it.
        for data in ready.parent.glob(f"{ready.name}?data"):
            shutil.copyfile(data, model.path / data.name)
        shutil.copyfile(weights := ready, model.graph)
    elif model.route == "optimum" or find_spec("optimum"):
        optimum_export.build_graph(source, model.graph)
        way = "" if model.route == "optimum" else "optimum"
    else:
        raise VectrError(
            f"{model.name} is no ModernBERT model, and has no ready ONNX graph: "
            "install the `export` extra and set VECTR_EMBED_ROUTE=optimum"
        )
    shutil.copyfile(source / "tokenizer.json", model.tokenizer)
    prompts = model.choice.prompts or prompts_of(model.name, source)
    fingerprint = _fingerprint(source, weights, f"{model.recipe} {pooling}{way}{'|'.join(prompts) * any(prompts)}")
    pad_id = read_json(source / "config.json").get("pad_token_id") or 0
    return Manifest(fingerprint, pooling, pad_id, *prompts, most_tokens_of(source), checksums=model.checksums())


def _fingerprint(source: Path, weights: Path, recipe: str) -> str:
    """Equal wherever the same weights are built the same way, whatever the model is called."""
    digest = hashlib.sha256(recipe.encode())
    for path in (source / "config.json", source / "tokenizer.json", weights):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
