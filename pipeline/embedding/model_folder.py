"""The model as it lies in the cache, ready to run. Of a hosted one, that is only its manifest."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from ..checksums import crc32, measured
from ..errors import VectrError
from ..workspace import cache_root, short_hash
from .choice import Choice, code_choice, memory_choice

if TYPE_CHECKING:
    import numpy as np

# Raise it when a change to how models are built changes the vectors of all of them.
_RECIPE = 1
# Raise it when such a change concerns only some. Each is then built again, and most get their former fingerprint.
BUILDER_VERSION = 2
# What version 1 made of granite's small and base English models is right, and needs no files to be built from.
_VERIFIED_FINGERPRINTS = ("317177fc06c4f748", "080d61f98b9f4ee1")
HEAD_TOKENS = 64

Pooling = Literal["cls", "mean", "max", "lasttoken"]


class Manifest(msgspec.Struct):
    """Written last, so a folder that has one holds a whole model."""

    # Equal only where vectors may be compared.
    fingerprint: str
    pooling: Pooling = "mean"
    pad_id: int = 0
    query_prompt: str = ""
    document_prompt: str = ""
    most_tokens: int = 512
    # Known for a hosted model, and for one whose vectors are cut to their first dimensions.
    width: int = 0
    # By file name, since a garbled graph may well load.
    checksums: dict[str, int | None] = {}
    builder_version: int = 1
    # Whether version 1 gave this model wrong vectors. Those that carry only the model's name may be such.
    is_corrected: bool = False


class DamagedModelError(VectrError):
    pass


class Backend(ABC):
    """What runs a model. Vectors are float32 rows of unit length. One that cannot answer now raises VectrError."""

    name: str
    manifest: Manifest

    def batches(self, texts: Sequence[str], are_queries: bool = False) -> Iterator[tuple[list[int], "np.ndarray"]]:
        """The texts' positions and vectors, a few at a time."""
        prompt = self.manifest.query_prompt if are_queries else self.manifest.document_prompt
        return self._batches([prompt + text for text in texts])

    def embed(self, texts: Sequence[str], are_queries: bool = False) -> "np.ndarray":
        import numpy as np

        rows = {
            at: row for places, batch in self.batches(texts, are_queries) for at, row in zip(places, batch, strict=True)
        }
        return np.stack([rows[at] for at in range(len(texts))])

    @abstractmethod
    def _batches(self, texts: list[str]) -> Iterator[tuple[list[int], "np.ndarray"]]:
        """As `batches`, for texts that already have their prompt."""


class ModelFolder:
    def __init__(self, choice: Choice | None = None) -> None:
        """By default, the code's model."""
        self.choice = choice or code_choice()
        self.name, self.route = self.choice.name, self.choice.route
        self.recipe = f"{self.route}-{_RECIPE}"
        particulars = filter(None, (self.choice.url, self.choice.dimensions, self.choice.prompts))
        self.key = short_hash(" ".join(map(str, (self.name, self.recipe, *particulars))))

    @classmethod
    def for_memory(cls) -> "ModelFolder":
        return cls(memory_choice())

    @cached_property
    def path(self) -> Path:
        label = re.sub(r"[^\w.-]", "-", Path(self.name).name)
        return cache_root() / "models" / f"{label}-{self.key}"

    @property
    def graph(self) -> Path:
        return self.path / "model.onnx"

    @property
    def unquantized_graph(self) -> Path:
        return self.path / "model-float32.onnx"

    @property
    def tokenizer(self) -> Path:
        return self.path / "tokenizer.json"

    @property
    def manifest_file(self) -> Path:
        return self.path / "manifest.json"

    def manifest(self) -> Manifest | None:
        try:
            found = msgspec.json.decode(self.manifest_file.read_bytes(), type=Manifest)
        except (OSError, msgspec.DecodeError, UnicodeError):
            return None
        if self.choice.url:
            return found
        is_current = found.builder_version >= BUILDER_VERSION or found.fingerprint in _VERIFIED_FINGERPRINTS
        return found if is_current and self.graph.exists() and self.tokenizer.exists() else None

    def checksums(self) -> dict[str, int | None]:
        files = [self.tokenizer, self.graph, *self.path.glob("*.onnx?data")]
        return {file.name: measured(file, crc32) for file in files}

    def check(self) -> bool:
        """Whether it is built and whole. A damaged one is discarded, so that it is built again."""
        if (manifest := self.manifest()) is None:
            return False
        if all(measured(self.path / name, crc32) == crc for name, crc in manifest.checksums.items()):
            return True
        self.discard()
        return False

    def discard(self) -> None:
        self.manifest_file.unlink(missing_ok=True)

    def fingerprint(self) -> str | None:
        """None until it is ready."""
        manifest = self.manifest()
        return manifest and manifest.fingerprint

    def load(self, max_tokens: int = HEAD_TOKENS, in_bulk: bool = False) -> Backend:
        """Only work `in_bulk` is worth a GPU's memory."""
        if self.choice.url:
            from .endpoint import EndpointEmbedder

            return EndpointEmbedder(self, max_tokens)
        from .embedder import Embedder

        return Embedder(self, max_tokens, in_bulk=in_bulk)
