"""Running a local model with onnxruntime."""

import logging
import threading
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Encoding, Tokenizer

from ...errors import VectrError
from ..types import Backend, DamagedModelError, ModelFiles

_CPU = "CPUExecutionProvider"
_CUDA = "CUDAExecutionProvider"
# About a tenth of a second: between batches, a worker looks for more urgent jobs.
_BATCH_TOKENS = {_CPU: 256, _CUDA: 16_384}

_Session = tuple[onnxruntime.InferenceSession, Tokenizer]

_loading = threading.Lock()
log = logging.getLogger(__name__)


def has_cuda() -> bool:
    """Whether this onnxruntime was built for CUDA. The machine may still have no GPU."""
    return _CUDA in onnxruntime.get_available_providers()


class OnnxBackend(Backend):
    """A local model, on one CPU thread or on a GPU.

    A GPU is tried only if `gpu_graph` is given. It returns the graph to run there, since the 8-bit operators of the
    usual graph have no CUDA kernels. If the GPU fails, then or later, the CPU takes over.
    """

    def __init__(
        self, model: ModelFiles, max_tokens: int, cpu_graph: Path, gpu_graph: Callable[[], Path] | None = None
    ) -> None:
        manifest = model.manifest()
        if manifest is None:
            raise VectrError(f"The model {model.name} is not built yet.")
        self.name = model.name
        self.manifest = manifest
        self._cpu_graph = cpu_graph
        self._tokenizer_file = model.tokenizer
        damaged = DamagedModelError(f"The model {model.name} was damaged, and is to be built again.")
        with _loading:
            if not model.check():
                raise damaged
            try:
                if gpu_graph is None or not self._try_gpu(gpu_graph):
                    self._use_cpu()
            except Exception as error:
                if manifest.checksums:
                    raise
                model.discard()  # Built without checksums, it can show its damage in no other way.
                raise damaged from error
        self._input_names = [each.name for each in self._session.get_inputs()]
        special_tokens = self._tokenizer.num_special_tokens_to_add(is_pair=False)
        self._text_tokens = min(max_tokens, manifest.most_tokens) - special_tokens

    def _try_gpu(self, gpu_graph: Callable[[], Path]) -> bool:
        """Load the model on a GPU, and say whether that worked."""
        if not has_cuda():
            return False
        try:
            onnxruntime.preload_dlls()  # NVIDIA's libraries, where pip has installed them.
            self._session, self._tokenizer = _open_session(gpu_graph(), self._tokenizer_file, _CUDA, _CPU)
        except Exception as error:
            log.warning("Embedding on the CPU, since the GPU could not be used: %s", error)
            return False
        # With no driver, onnxruntime logs why and takes the CPU.
        self.provider = self._session.get_providers()[0]
        return self.provider == _CUDA

    def _use_cpu(self) -> None:
        self._session, self._tokenizer = _cpu_session(self._cpu_graph, self._tokenizer_file, self.manifest.fingerprint)
        self.provider = _CPU

    def tokenize(self, text: str) -> Encoding:
        """The tokens that the model reads of a text, special tokens included."""
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        encoding.truncate(self._text_tokens)
        return self._tokenizer.post_process(encoding)

    def _batches(self, texts: list[str]) -> Iterator[tuple[list[int], np.ndarray]]:
        encodings = [self.tokenize(text) for text in texts]
        # Longest first, so that a batch holds texts of similar length and needs little padding.
        waiting = sorted(range(len(texts)), key=lambda position: -len(encodings[position]))
        while waiting:
            provider = self.provider
            longest = max(1, len(encodings[waiting[0]]))
            positions = waiting[: max(1, _BATCH_TOKENS[provider] // longest)]
            try:
                vectors = self._run([encodings[position] for position in positions])
            except Exception as error:
                if provider == _CPU:
                    raise
                # Most often, another program has taken its memory.
                log.warning("Embedding on the CPU, since the GPU failed: %s", error)
                with _loading:
                    self._use_cpu()
                continue
            waiting = waiting[len(positions) :]
            yield positions, vectors

    def _run(self, encodings: list[Encoding]) -> np.ndarray:
        """The vectors of one batch, whose first text is its longest."""
        ids = np.full((len(encodings), max(1, len(encodings[0]))), self.manifest.pad_id, np.int64)
        mask = np.zeros_like(ids)
        for row, encoding in enumerate(encodings):
            ids[row, : len(encoding)] = encoding.ids
            mask[row, : max(1, len(encoding))] = 1
        inputs = {
            "input_ids": ids,
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(ids),
            "position_ids": mask.cumsum(axis=1) - 1,
        }
        output = np.asarray(self._session.run(None, {name: inputs[name] for name in self._input_names})[0])
        # Some graphs pool by themselves.
        pooled = self._pool(output, mask) if output.ndim == 3 else output
        if self.manifest.width:
            pooled = pooled[:, : self.manifest.width]
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).astype(np.float32)

    def _pool(self, hidden: np.ndarray, mask: np.ndarray) -> np.ndarray:
        match self.manifest.pooling:
            case "cls":
                return hidden[:, 0]
            case "lasttoken":
                return hidden[np.arange(len(hidden)), mask.sum(axis=1) - 1]
            case "max":
                return np.where(mask[..., None], hidden, -np.inf).max(axis=1)
            case "mean":  # The sum will do, since the vector is normalized next.
                return (hidden * mask[..., None]).sum(axis=1)


@lru_cache(maxsize=3)
def _cpu_session(graph: Path, tokenizer_file: Path, fingerprint: str) -> _Session:
    """Load a graph and its tokenizer, once: code and memory read to different lengths, but share one copy.

    `fingerprint` is only part of the cache's key, so that a rebuilt model is loaded anew.
    """
    return _open_session(graph, tokenizer_file, _CPU)


def _open_session(graph: Path, tokenizer_file: Path, *providers: str) -> _Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return onnxruntime.InferenceSession(graph, options, providers), tokenizer
