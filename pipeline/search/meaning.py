"""The vector signal of one query."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from ..database import LISTED, listed
from ..errors import VectrError
from ..index import View
from .scope import Scope

if TYPE_CHECKING:
    import numpy as np

    from ..index import VectorReplica

# The model lets go of the interpreter's lock, so it runs while the request's thread searches the words.
_embedding = ThreadPoolExecutor(4, thread_name_prefix="query-embedding")


class Meaning:
    def __init__(self, view: View, text: str | None, scope: Scope, limit: int) -> None:
        """With no text, it gives no signal."""
        self._db = view.db
        self._scope = scope
        self._limit = limit
        self._vectors = view.vectors if text and view.vectors and view.vectors.is_usable(view.db) else None
        if text and self._vectors is not None:
            self._embedded = _embedding.submit(self._embed, self._vectors, text)

    def _embed(self, vectors: "VectorReplica", text: str) -> tuple["np.ndarray", list[int] | None]:
        """With the nearest chunks, if finding them needs no catalog."""
        query, is_narrowed = (
            vectors.embedder.embed([text], True)[0],
            self._scope.files is not None or self._scope.language,
        )
        return query, None if is_narrowed else vectors.nearest(query, self._limit)

    def nearest(self) -> list[int]:
        if self._vectors is None:
            return []
        try:
            query, nearest = self._embedded.result()
        except VectrError:  # An endpoint is down, and words answer alone.
            self._vectors = None
            return []
        if nearest is not None:
            return nearest
        select = "SELECT id, wanted_vectors FROM files WHERE wanted_vectors > 0"
        if self._scope.files is not None:
            files = self._db.execute(f"{select} AND id IN {LISTED}", (listed(self._scope.files),))
        else:
            files = self._db.execute(f"{select} AND language = ?", (self._scope.language,))
        return self._vectors.nearest_among(self._db, query, self._limit, dict(files))

    def cosines(self, chunks: list[int]) -> tuple[dict[int, float], float]:
        """Of those chunks that have a vector, and the query's mean cosine over the index."""
        if self._vectors is None:
            return {}, 0
        query = self._embedded.result()[0]
        return self._vectors.cosines(self._db, query, chunks), self._vectors.mean_cosine(query)
