"""Our quantized graph against optimum's float32 export, on the same texts and one thread each."""

import random
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from vectr.pipeline.embedding import Backend, EmbeddingModel
from vectr.pipeline.index import embedding_texts

from .corpora import DJANGO, scratch_folder
from .results import Row
from .workload import mixed_queries, python_files

CAN_EXPORT = find_spec("optimum") is not None
NO_EXPORT = "skipped: needs the `export` extra"

_CHUNKS = 150
_QUERIES = 50
_TEXTS_PER_TURN = 20


def rows() -> Iterator[Row]:
    measure = "embedding, against optimum's fp32 export"
    target = "≥ 1.5× the tokens/s, cosine ≥ 0.998"
    if not CAN_EXPORT:
        yield Row(measure, target, NO_EXPORT)
        return
    tree = DJANGO.fetch()
    texts = chunk_texts(tree, _CHUNKS) + mixed_queries(tree, _QUERIES)
    EmbeddingModel().prepare()
    embedders = {"ours": EmbeddingModel().load(), "theirs": float32_embedder()}
    seconds = dict.fromkeys(embedders, 0.0)
    vectors: dict[str, list[np.ndarray]] = {side: [] for side in embedders}
    # They take turns, so that a change in the machine's speed falls on both.
    for start in range(0, len(texts), _TEXTS_PER_TURN):
        for side, embedder in embedders.items():
            started = time.perf_counter()
            vectors[side].extend(embedder.embed(texts[start : start + _TEXTS_PER_TURN]))
            seconds[side] += time.perf_counter() - started

    tokens = sum(len(embedders["ours"].tokenize(text)) for text in texts)
    cosines = np.vecdot(vectors["ours"], vectors["theirs"])
    speedup = seconds["theirs"] / seconds["ours"]
    result = (
        f"{tokens / seconds['ours']:,.0f} against {tokens / seconds['theirs']:,.0f} tokens/s, {speedup:.2f}×; "
        f"cosine lowest {cosines.min():.4f}, mean {cosines.mean():.4f} on {len(texts)} texts"
    )
    yield Row(measure, target, result, bool(speedup >= 1.5 and cosines.min() >= 0.998))


def float32_embedder(**options: int) -> Backend:
    """The model as optimum exports it, with no quantization."""
    model = EmbeddingModel()
    with scratch_folder() as scratch:
        return model.load(graph=model.export_reference(scratch), **options)


def chunk_texts(tree: Path, count: int) -> list[str]:
    """What is embedded for one chunk of each of some files."""
    rng = random.Random(0)
    files = python_files(tree)[:count]
    return [rng.choice(embedding_texts(file.relative_to(tree).as_posix(), file.read_text())) for file in files]
