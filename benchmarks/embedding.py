"""Our quantized graph against optimum's float32 export, on the same texts and one thread each."""

import random
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from vectr.pipeline.embedding import Embedder, ModelFolder, export_float32, fetch_model, prepare_model
from vectr.pipeline.index import chunk_head, parse_file

from .corpora import DJANGO
from .table import Row
from .workload import mixed_queries, python_files

_CHUNKS, _QUERIES = 150, 50
_TURN = 20


def _chunk_heads(tree: Path) -> list[str]:
    chooser = random.Random(0)
    heads = []
    for file in python_files(tree)[:_CHUNKS]:
        path, text = file.relative_to(tree).as_posix(), file.read_text()
        chunk = chooser.choice(parse_file(1, path, text)[0].chunks)
        heads.append(chunk_head(path, chunk.symbol, text.split("\n")[chunk.first - 1 : chunk.last]))
    return heads


def rows() -> Iterator[Row]:
    measure, target = "embedding, against optimum's fp32 export", "≥ 1.5× the tokens/s, cosine ≥ 0.998"
    if find_spec("optimum") is None:
        yield Row(measure, target, "skipped: needs the `export` extra")
        return
    tree = DJANGO.fetch()
    texts = _chunk_heads(tree) + mixed_queries(tree, _QUERIES)
    model = ModelFolder()
    prepare_model(model)
    with tempfile.TemporaryDirectory() as scratch:
        reference = export_float32(fetch_model(model.name, lambda *_: None), Path(scratch))
        embedders = Embedder(model), Embedder(model, graph=reference)

    seconds, vectors = [0.0, 0.0], ([], [])
    # They take turns, so that a change in the machine's speed falls on both.
    for start in range(0, len(texts), _TURN):
        for side, embedder in enumerate(embedders):
            started = time.perf_counter()
            vectors[side].extend(embedder.embed(texts[start : start + _TURN]))
            seconds[side] += time.perf_counter() - started
    tokens = sum(len(embedders[0].tokenize(text)) for text in texts)
    cosines = (np.array(vectors[0]) * np.array(vectors[1])).sum(axis=1)
    ratio = seconds[1] / seconds[0]
    result = (
        f"{ratio:.2f}× ({tokens / seconds[0]:,.0f} against {tokens / seconds[1]:,.0f} tokens/s); "
        f"cosine lowest {cosines.min():.4f}, mean {cosines.mean():.4f} on {len(texts)} texts"
    )
    yield Row(measure, target, result, bool(ratio >= 1.5 and cosines.min() >= 0.998))
