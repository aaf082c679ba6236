"""From a model's name to a folder that can be run. It peaks high, so it gets a short-lived process."""

import hashlib
import json
import shutil
from pathlib import Path

import msgspec
from filelock import FileLock

from ..errors import VectrError
from ..workspace.state import make_folder, write_atomically
from . import modernbert, optimum_export
from .download import POOLING, WEIGHTS, Report, fetch_model
from .model_folder import Manifest, ModelFolder


def prepare_model(model: ModelFolder, report: Report = lambda done, total: None) -> None:
    if model.manifest():
        return
    source = fetch_model(model.name, report)
    for needed in ("config.json", "tokenizer.json", WEIGHTS):
        if not (source / needed).exists():
            raise VectrError(f"{model.name} has no {needed}")
    with FileLock(make_folder(model.path) / "build.lock"):
        if model.manifest():  # Another workspace has just built it.
            return
        model.manifest_file.unlink(missing_ok=True)
        pooling = "cls" if _read_json(source / POOLING).get("pooling_mode_cls_token") else "mean"
        if model.route == "optimum":
            optimum_export.build_graph(source, model.graph)
        else:
            modernbert.build_graph(source, model.graph, pooling)
        shutil.copyfile(source / "tokenizer.json", model.tokenizer)
        pad_id = _read_json(source / "config.json").get("pad_token_id") or 0
        manifest = Manifest(_fingerprint(source, f"{model.recipe} {pooling}"), pooling, pad_id)
        write_atomically(model.manifest_file, msgspec.json.encode(manifest))


def _read_json(path: Path) -> dict:
    return json.loads(path.read_bytes()) if path.exists() else {}


def _fingerprint(source: Path, recipe: str) -> str:
    """Equal wherever the same weights are built the same way, whatever the model is called."""
    digest = hashlib.sha256(recipe.encode())
    for name in ("config.json", "tokenizer.json", WEIGHTS):
        with (source / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
