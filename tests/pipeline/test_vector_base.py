"""A base and its tail find the vectors that an exact search finds, in all files or in some."""

import numpy as np
import pytest
from support.repo import function
from vectr.pipeline.embedding import pack, unpack
from vectr.pipeline.index import Indexer, file_of, vector_base

FILES = 330


def scattered(count, seed):
    """Unit vectors that, like a model's, share a direction and vary more in some dimensions than in others."""
    rows = 0.1 + np.random.default_rng(seed).normal(size=(count, 384)) / np.arange(5, 389) ** 0.8
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def add_files(repo, local, numbers):
    for number in numbers:
        repo.write(f"m{number}.py", "".join(function(f"f{each}") for each in range(5)))
    supply = iter(scattered(5 * len(numbers), seed=numbers[0] + 1))
    with Indexer(local.sync().replica.workspace, local.index) as indexer:
        indexer.embed_all(lambda texts: [pack(next(supply)) for _ in texts])
    local.replica.catch_up()


def recall(local, files):
    vectors = local.replica.loader.vectors
    rows = [row for row in local.catalog.vectors.all() if files is None or file_of(row[0]) in files]
    chunks, matrix = np.array([chunk for chunk, _ in rows]), unpack([vector for _, vector in rows])
    found = []
    for query in scattered(30, seed=0):
        nearest = vectors.nearest(query, 15, files)
        assert len(nearest) == min(15, len(chunks)) and np.isin(nearest, chunks).all()
        found += list(np.isin(chunks[np.argsort(-matrix @ query)[:10]], nearest))
    return np.mean(found)


def test_the_nearest_are_found_in_base_and_tail_with_any_filter(repo, local, model, monkeypatch):
    add_files(repo, local, range(300))
    add_files(repo, local, range(300, 315))
    (repo.root / "m310.py").unlink()
    add_files(repo, local, range(315, FILES))
    shard = local.replica.loader.vectors.shards[0]
    assert (shard.base.size, len(shard.tail.chunks)) == (1_500, 145)

    # Most files are then searched through the graph, and a quarter of them are tried there first.
    monkeypatch.setattr(vector_base, "_MOST_SCANNED", 100)
    ids = range(1, FILES + 1)
    for files in (None, set(ids[30:]), set(ids[::4]), set(ids[295:305]), {7}, {320}):
        assert recall(local, files) == pytest.approx(1, abs=0.02)
    assert local.replica.loader.vectors.nearest(scattered(1, seed=0)[0], 10, set()) == []
