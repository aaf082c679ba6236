"""The model as it lies in the cache, ready to run."""

import re
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec

from ..workspace import settings
from ..workspace.state import cache_root, short_hash

# Raise it when a change to how models are built changes their vectors.
_RECIPE = 1


class Manifest(msgspec.Struct):
    """Written last, so a folder that has one holds a whole model."""

    fingerprint: str
    pooling: Literal["cls", "mean"]
    pad_id: int


class ModelFolder:
    def __init__(self, name: str | None = None, route: str | None = None) -> None:
        self.name = name or settings.embed_model()
        self.route = route or settings.embed_route()
        self.recipe = f"{self.route}-{_RECIPE}"
        self.key = short_hash(f"{self.name} {self.recipe}")

    @cached_property
    def path(self) -> Path:
        label = re.sub(r"[^\w.-]", "-", Path(self.name).name)
        return cache_root() / "models" / f"{label}-{self.key}"

    @property
    def graph(self) -> Path:
        return self.path / "model.onnx"

    @property
    def tokenizer(self) -> Path:
        return self.path / "tokenizer.json"

    @property
    def manifest_file(self) -> Path:
        return self.path / "manifest.json"

    def manifest(self) -> Manifest | None:
        try:
            found = msgspec.json.decode(self.manifest_file.read_bytes(), type=Manifest)
        except (OSError, msgspec.DecodeError):
            return None
        return found if self.graph.exists() and self.tokenizer.exists() else None
