"""What the parts of this package share: a choice of model, its files in the cache, and a back end's interface."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec

from ..checksums import crc32, measured
from ..errors import VectrError
from ..state import cache_root, short_hash

if TYPE_CHECKING:
    import numpy as np

# Raise it when a change to how models are built changes the vectors of all of them.
_RECIPE_VERSION = 1
# Raise it when such a change concerns only some. Each is then built again, and most get their former fingerprint.
BUILDER_VERSION = 2
# Builder version 1 was right for granite's small and base English models, so those are not built again.
_VERIFIED_FINGERPRINTS = ("317177fc06c4f748", "080d61f98b9f4ee1")
# How much of a chunk of code is embedded. Lexical search covers the rest.
HEAD_TOKENS = 64
# These families state their prompts only in their model cards.
_KNOWN_PROMPTS = {
    r"\be5-(small|base|large)(?!.{0,100}instruct)": ("query: ", "passage: "),
    r"nomic-embed-text": ("search_query: ", "search_document: "),
    r"bge-\w+-en|mxbai-embed-large": ("Represent this sentence for searching relevant passages: ", ""),
}

Pooling = Literal["cls", "mean", "max", "lasttoken"]
# The prefixes for queries and for documents.
Prompts = tuple[str, str]
# Gets the bytes downloaded so far and the total, which is 0 if unknown.
ProgressCallback = Callable[[int, int], None]


class DamagedModelError(VectrError):
    """A built model's files were corrupt. They have been discarded, so that it is built again."""


class ModelChoice(NamedTuple):
    """Which model to use, and how to reach it."""

    # A Hugging Face name, a local folder, or an endpoint's model.
    name: str
    # `builtin`, `optimum` or `http`.
    route: str = "builtin"
    # These three are for an OpenAI-compatible endpoint. A local model has no URL.
    url: str = ""
    api_key: str = ""
    dimensions: int | None = None
    # In place of the model's own.
    prompts: Prompts | None = None


class Manifest(msgspec.Struct):
    """How to run a prepared model. It is written last, so a folder that has one holds a whole model."""

    # Two models' vectors may be compared only if this is equal.
    fingerprint: str
    pooling: Pooling = "mean"
    pad_id: int = 0
    query_prompt: str = ""
    document_prompt: str = ""
    most_tokens: int = 512
    # Known for a hosted model, and for one whose vectors are cut to their first dimensions. Otherwise 0.
    width: int = 0
    # By file name, since a corrupt graph may well load.
    checksums: dict[str, int | None] = {}
    builder_version: int = 1
    # Whether builder version 1 gave this model wrong vectors. Stored vectors that name only the model may be those.
    is_corrected: bool = False


class ModelFiles:
    """A model's folder in the cache, which may not exist yet. For a hosted model it holds only the manifest."""

    def __init__(self, choice: ModelChoice) -> None:
        self.choice = choice
        self.name = choice.name
        self.recipe = f"{choice.route}-{_RECIPE_VERSION}"
        options = [str(option) for option in (choice.url, choice.dimensions, choice.prompts) if option]
        # Known from the settings alone, unlike the fingerprint.
        self.key = short_hash(" ".join([self.name, self.recipe, *options]))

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
        """The model's manifest. None if the model is not prepared, or must be built again."""
        try:
            manifest = msgspec.json.decode(self.manifest_file.read_bytes(), type=Manifest)
        except (OSError, msgspec.DecodeError, UnicodeError):
            return None
        if self.choice.url:
            return manifest
        is_current = manifest.builder_version >= BUILDER_VERSION or manifest.fingerprint in _VERIFIED_FINGERPRINTS
        return manifest if is_current and self.graph.exists() and self.tokenizer.exists() else None

    def fingerprint(self) -> str | None:
        """What identifies the model's vectors. None until it is prepared."""
        manifest = self.manifest()
        return manifest.fingerprint if manifest else None

    def checksums(self) -> dict[str, int | None]:
        """The checksums of the files as they are now, by name."""
        files = [self.tokenizer, self.graph, *self.path.glob("*.onnx?data")]
        return {file.name: measured(file, crc32) for file in files}

    def check(self) -> bool:
        """Whether the model is prepared and its files are intact. A corrupt one is discarded."""
        manifest = self.manifest()
        if manifest is None:
            return False
        if all(measured(self.path / name, crc32) == crc for name, crc in manifest.checksums.items()):
            return True
        self.discard()
        return False

    def discard(self) -> None:
        """Mark the model as not prepared, so that it is prepared again."""
        self.manifest_file.unlink(missing_ok=True)


class Backend(ABC):
    """A loaded model. Vectors are float32 rows of unit length. A back end that cannot answer raises VectrError."""

    name: str
    manifest: Manifest

    # Only a model that is loaded on demand answers these three in any other way.

    @property
    def is_loaded(self) -> bool:
        """Whether it can embed without being loaded first."""
        return True

    @property
    def has_failed(self) -> bool:
        """Whether it could not be loaded again, as when its files have changed."""
        return False

    def wake(self, seconds: float = 0) -> bool:
        """Keep it loaded, or begin to load it. Says whether it is loaded, after waiting at most so long."""
        return True

    def embed(self, texts: Sequence[str], are_queries: bool = False) -> "np.ndarray":
        """One vector for each text, in order."""
        return self.embed_as_given(self._with_prompt(texts, are_queries))

    def embed_as_given(self, texts: list[str]) -> "np.ndarray":
        """As `embed`, for texts that already have their prompt."""
        import numpy as np

        by_position = {}
        for positions, vectors in self._batches(texts):
            by_position.update(zip(positions, vectors, strict=True))
        return np.stack([by_position[position] for position in range(len(texts))])

    def batches(self, texts: Sequence[str], are_queries: bool = False) -> Iterator[tuple[list[int], "np.ndarray"]]:
        """The texts' positions and vectors, a few at a time and in any order, so that the caller can stop between."""
        return self._batches(self._with_prompt(texts, are_queries))

    def _with_prompt(self, texts: Sequence[str], are_queries: bool) -> list[str]:
        prompt = self.manifest.query_prompt if are_queries else self.manifest.document_prompt
        return [prompt + text for text in texts]

    @abstractmethod
    def _batches(self, texts: list[str]) -> Iterator[tuple[list[int], "np.ndarray"]]:
        """As `batches`, for texts that already have their prompt."""


def known_prompts(model_name: str) -> Prompts:
    """The prompts that a model's name implies. Both are empty for most models."""
    name = Path(model_name).name.lower()
    for pattern, prompts in _KNOWN_PROMPTS.items():
        if re.search(pattern, name):
            return prompts
    return "", ""


def ignore_progress(done: int, total: int) -> None:
    """The progress callback for a caller who does not care."""
