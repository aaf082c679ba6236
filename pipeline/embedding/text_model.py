"""What memory needs of an embedding model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from .model_folder import ModelFolder

if TYPE_CHECKING:
    import numpy as np

MEMORY_TOKENS = 512


class TextModel(Protocol):
    """Vectors are float32 rows of unit length. A model that cannot answer now raises VectrError."""

    name: str
    # Equal only where vectors may be compared.
    fingerprint: str

    def embed_documents(self, texts: Sequence[str]) -> "np.ndarray": ...

    def embed_queries(self, texts: Sequence[str]) -> "np.ndarray": ...


class _LocalModel:
    def __init__(self, folder: ModelFolder) -> None:
        from .embedder import Embedder

        embedder = Embedder(folder, MEMORY_TOKENS)
        self.name, self.fingerprint = folder.name, embedder.manifest.fingerprint
        self._embed = embedder.embed

    def embed_documents(self, texts: Sequence[str]) -> "np.ndarray":
        return self._embed(texts)

    def embed_queries(self, texts: Sequence[str]) -> "np.ndarray":
        return self._embed(texts)


def memory_fingerprint() -> str | None:
    """Of memory's model, without loading it. None until it is ready."""
    manifest = ModelFolder().manifest()
    return manifest and manifest.fingerprint


def load_memory_model() -> TextModel | None:
    """None until it is ready. This downloads nothing."""
    return _LocalModel(ModelFolder()) if memory_fingerprint() else None
