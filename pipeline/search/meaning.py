"""The vector signal of one query."""

from concurrent.futures import ThreadPoolExecutor

from ..index.replica import View

# The model lets go of the interpreter's lock, so it runs while the request's thread searches the words.
_embedding = ThreadPoolExecutor(4, thread_name_prefix="query-embedding")


class Meaning:
    def __init__(self, view: View, text: str, language: str | None, limit: int) -> None:
        self._db = view.db
        self._language = language
        self._limit = limit
        self._vectors = view.vectors if view.vectors and view.vectors.is_usable(view.db) else None
        if self._vectors is not None:
            self._embedded = _embedding.submit(self._vectors.embedder.embed, [text])

    def nearest(self) -> list[int]:
        if self._vectors is None:
            return []
        query = self._embedded.result()[0]
        if self._language is None:
            return self._vectors.nearest(query, self._limit)
        files = dict(self._db.execute("SELECT id, wanted_vectors FROM files WHERE language = ?", (self._language,)))
        return self._vectors.nearest_among(self._db, query, self._limit, files)

    def closeness(self, chunks: list[int]) -> dict[int, float]:
        """Cosines, scaled so that the query's mean over the index is 0 and its best is 1."""
        if self._vectors is None:
            return {}
        query = self._embedded.result()[0]
        cosines = self._vectors.cosines(self._db, query, chunks)
        mean = self._vectors.mean_cosine(query)
        spread = max(max(cosines.values(), default=0) - mean, 1e-3)
        return {chunk: max(0, cosine - mean) / spread for chunk, cosine in cosines.items()}
