"""Embedding on a GPU. Where onnxruntime has no CUDA, another of its providers stands in, and runs on the CPU."""

import sys
from subprocess import PIPE, Popen

import numpy as np
import pytest
from support.tiny_model import TEXTS, built, write_tiny_model
from vectr.pipeline.embedding.backends import onnx
from vectr.pipeline.embedding.builder import modernbert

CPU = "CPUExecutionProvider"
GPU = "CUDAExecutionProvider" if onnx.has_cuda() else "AzureExecutionProvider"


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(onnx, "_CUDA", GPU)
    monkeypatch.setitem(onnx._BATCH_TOKENS, GPU, 16_384)


@pytest.fixture
def tiny(tmp_path):
    return built(write_tiny_model(tmp_path / "tiny"))


def lowest_cosine_of_gpu_and_cpu(model, texts):
    on_gpu, on_cpu = model.load(in_bulk=True), model.load()
    vectors = on_gpu.embed(texts), on_cpu.embed(texts)
    assert (on_gpu.provider, on_cpu.provider) == (GPU, CPU)
    assert not np.array_equal(*vectors)  # The GPU has a graph of its own.
    return np.vecdot(*vectors).min()


def test_a_gpu_gives_the_same_vectors(gpu, tiny):
    assert lowest_cosine_of_gpu_and_cpu(tiny, TEXTS) > 0.98


@pytest.mark.full
def test_a_gpu_gives_the_default_models_vectors(gpu, model):
    texts = ["refund an invoice", "check the password at login " * 8, "shrink an image"]
    assert lowest_cosine_of_gpu_and_cpu(model, texts) > 0.998


def test_the_cpu_embeds_if_the_gpu_cannot_load_the_model(gpu, tiny, caplog):
    tiny.unquantized_graph.write_bytes(b"not a graph")
    backend = tiny.load(in_bulk=True)
    assert np.array_equal(backend.embed(TEXTS), tiny.load().embed(TEXTS))
    assert "the GPU could not be used" in caplog.text


def test_the_cpu_takes_over_if_the_gpu_fails_at_work(gpu, tiny, monkeypatch, caplog):
    # A graph with room for only a few tokens fails on a large batch, as a GPU does whose memory is taken.
    monkeypatch.setattr(modernbert, "MAX_POSITIONS", 8)
    backend = tiny.load(in_bulk=True)
    backend.embed(TEXTS[:1])
    assert backend.provider == GPU
    assert np.array_equal(backend.embed(TEXTS), tiny.load().embed(TEXTS))
    assert backend.provider == CPU
    assert caplog.text.count("the GPU failed") == 1


WORKER = """
import sys
from vectr.pipeline.embedding import EmbeddingModel, ModelChoice
from vectr.pipeline.embedding.backends import onnx

onnx._CUDA = sys.argv[1]
for _ in sys.stdin:
    print("provider:", EmbeddingModel(ModelChoice(sys.argv[2])).load_in_pool().provider, flush=True)
"""


def test_one_worker_at_a_time_has_the_gpu(tiny):
    def start_worker():
        return Popen([sys.executable, "-c", WORKER, GPU, tiny.name], stdin=PIPE, stdout=PIPE, text=True)

    def load_in(worker):
        print(file=worker.stdin, flush=True)
        return next(line.split()[1] for line in worker.stdout if line.startswith("provider:"))

    with start_worker() as first, start_worker() as second, start_worker() as third:
        assert [load_in(first), load_in(second), load_in(first)] == [GPU, CPU, GPU]
        first.kill()
        first.wait()
        assert load_in(third) == GPU
