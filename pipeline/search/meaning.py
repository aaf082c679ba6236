"""The vector signal of one query."""

from concurrent.futures import ThreadPoolExecutor

from ..database import LISTED, listed
from ..errors import VectrError
from ..index.replica import View
from .scope import Scope

# The model lets go of the interpreter's lock, so it runs while the request's thread searches the words.
_embedding = ThreadPoolExecutor(4, thread_name_prefix="query-embedding")


class Meaning:
    def __init__(self, view: View, text: str, scope: Scope, limit: int) -> None:
        self._db = view.db
        self._scope = scope
        self._limit = limit
        self._vectors = view.vectors if view.vectors and view.vectors.is_usable(view.db) else None
        if self._vectors is not None:
            self._embedded = _embedding.submit(self._vectors.embedder.embed, [text], True)

    def nearest(self) -> list[int]:
        if self._vectors is None:
            return []
        try:
            query = self._embedded.result()[0]
        except VectrError:  # An endpoint is down, and words answer alone.
            self._vectors = None
            return []
        select = "SELECT id, wanted_vectors FROM files WHERE wanted_vectors > 0"
        if self._scope.files is not None:
            files = self._db.execute(f"{select} AND id IN {LISTED}", (listed(self._scope.files),))
        elif self._scope.language is not None:
            files = self._db.execute(f"{select} AND language = ?", (self._scope.language,))
        else:
            return self._vectors.nearest(query, self._limit)
        return self._vectors.nearest_among(self._db, query, self._limit, dict(files))

    def cosines(self, chunks: list[int]) -> tuple[dict[int, float], float]:
        """Of those chunks that have a vector, and the query's mean cosine over the index."""
        if self._vectors is None:
            return {}, 0
        query = self._embedded.result()[0]
        return self._vectors.cosines(self._db, query, chunks), self._vectors.mean_cosine(query)
