"""When the API holds the model and its copy of the vectors: from when they are wanted until it has been idle."""

import logging
import time

from .. import embedding, settings
from ..errors import VectrError
from .catalog import Catalog, IndexProgress
from .folder import IndexFolder
from .vectors import VectorReplica

_RETRY_SECONDS = 5
_LOADING_SECONDS = 2

log = logging.getLogger(__name__)


class VectorLoader:
    """Loads the model and the vectors for a replica. `catch_up` does the work, off the requests' threads.

    With `gives_back`, both are held only while they are wanted, or while the index is still getting its vectors.
    """

    def __init__(self, index: IndexFolder, gives_back: bool) -> None:
        self._index = index
        self.gives_back = gives_back
        self._embedder: embedding.Backend | None = None
        self._vectors: VectorReplica | None = None
        # Those of the catalog when the vectors were last copied.
        self._copied_generations: dict[int, int] | None = None
        self._wanted_at = time.monotonic()
        self._next_try = 0.0

    @property
    def is_ready(self) -> bool:
        """Whether the model and the vectors have been loaded. It stays true when they are given back."""
        return self._copied_generations is not None

    @property
    def holds_vectors(self) -> bool:
        return self._vectors is not None

    @property
    def vectors(self) -> VectorReplica | None:
        """The vectors, if a query can be embedded without waiting for the model."""
        vectors = self._vectors
        return vectors if vectors and vectors.embedder.is_loaded else None

    def wake(self) -> None:
        """Keep the model and the vectors, or begin to load them again."""
        self._wanted_at = time.monotonic()
        if embedder := self._embedder:
            embedder.wake()

    def has_caught_up(self, catalog: Catalog) -> bool:
        """Whether every vector of the catalog has been copied, though the copy may have been given back since."""
        if vectors := self._vectors:
            return not vectors.outdated_shards(catalog)
        return self._copied_generations == catalog.vectors.generations()

    def catch_up(self, progress: IndexProgress, generations: dict[int, int]) -> None:
        """Load what is wanted and copy new vectors, or give the copy back. The arguments are the catalog's."""
        if self._embedder and not self._is_current(self._embedder):
            self._embedder = self._vectors = self._copied_generations = None
        self._embedder = self._embedder or self._load_model(progress)
        if self._embedder is None:
            return
        # Whoever waits for `fully_ready` is to find the model loaded.
        if progress.vectors_done < progress.vectors_total or generations != self._copied_generations:
            self.wake()
        if self.gives_back and time.monotonic() - self._wanted_at > settings.model_idle_seconds():
            self._vectors = None
            return
        # Reading a base holds up every thread, so it waits until the search that asked for it has been answered.
        if self._vectors is None and not self._embedder.wake(_LOADING_SECONDS):
            return
        vectors = self._vectors or VectorReplica(self._index, self._embedder)
        vectors.catch_up()
        self._vectors = vectors
        self._copied_generations = generations

    def _is_current(self, embedder: "embedding.Backend") -> bool:
        # A model that was built again under its old name may have other weights.
        return not embedder.has_failed and self._index.model.fingerprint() in (None, embedder.manifest.fingerprint)

    def _load_model(self, progress: IndexProgress) -> "embedding.Backend | None":
        model = self._index.model
        # Loading the model takes a second of CPU, which making the files searchable needs more.
        if not (progress.searchable and progress.vectors_total and model.manifest()):
            return None
        if time.monotonic() < self._next_try:
            return None
        try:
            return model.load_on_demand() if self.gives_back else model.load()
        except VectrError as error:
            self._next_try = time.monotonic() + _RETRY_SECONDS
            log.warning("Search goes by words alone for now: %s", error)
            return None
