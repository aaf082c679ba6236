"""Embedding on CUDA against the CPU. It needs `onnxruntime-gpu` in place of `onnxruntime`."""

import subprocess
import time
from collections.abc import Iterator

import numpy as np
from vectr.pipeline.embedding import EmbeddingModel

from .corpora import DJANGO
from .daemon import fresh_daemon
from .embedding import chunk_texts
from .results import Row, duration

_TEXTS = 1_000


def rows() -> Iterator[Row]:
    tree = DJANGO.fetch()
    model = EmbeddingModel()
    model.prepare()
    on_gpu, on_cpu = model.load(in_bulk=True), model.load()
    if on_gpu.provider == on_cpu.provider:
        yield Row("embedding on a GPU", "", "skipped: onnxruntime finds no CUDA device")
        return
    texts = chunk_texts(tree, _TEXTS)
    tokens = sum(len(on_cpu.tokenize(text)) for text in texts)
    rates, vectors = [], []
    for embedder in (on_gpu, on_cpu):
        embedder.embed(texts[:100])
        started = time.perf_counter()
        vectors.append(embedder.embed(texts))
        rates.append(tokens / (time.perf_counter() - started))
    lowest = float(np.vecdot(*vectors).min())
    result = f"{rates[0]:,.0f} against {rates[1]:,.0f} tokens/s, {rates[0] / rates[1]:.0f}×; lowest cosine {lowest:.4f}"
    yield Row("one process on the GPU, against one CPU thread", "cosine ≥ 0.998", result, lowest >= 0.998)

    # An empty list of devices hides the GPU.
    for name, variables in (("the GPU", {}), ("the CPU", {"CUDA_VISIBLE_DEVICES": ""})):
        with fresh_daemon(tree) as daemon:
            daemon.environment |= variables
            megabytes_before = _gpu_megabytes()
            searchable = daemon.time_start("searchable", every=0.1)
            started = time.perf_counter()
            vectors_total = daemon.wait_for("fully_ready", every=0.2)["vectors_total"]
            result = f"{duration(time.perf_counter() - started)} for {vectors_total:,} vectors"
            result += f", after {duration(searchable)} to `searchable`; {daemon.memory()}"
            result += f"; {_gpu_megabytes() - megabytes_before:,.0f} MB of the GPU's"
            yield Row(f"Django from `searchable` to `fully_ready`, on {name}", "", result)


def _gpu_megabytes() -> float:
    """The memory in use on all GPUs."""
    command = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(int, subprocess.check_output(command).split())) * 2**20 / 1e6
