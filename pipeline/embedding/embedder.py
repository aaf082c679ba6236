"""Running a model with onnxruntime."""

import logging
import threading
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Encoding, Tokenizer

from ..errors import VectrError
from .model_folder import HEAD_TOKENS, Backend, DamagedModelError, ModelFolder

_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
# About a tenth of a second: between batches, a worker looks for waiting edits.
_BATCH_TOKENS = {_CPU: 256, _CUDA: 16_384}

_loading = threading.Lock()
log = logging.getLogger(__name__)


def has_cuda() -> bool:
    return _CUDA in onnxruntime.get_available_providers()


@lru_cache(maxsize=3)
def _runtime(
    graph: Path, vocabulary: Path, fingerprint: str, provider: str
) -> tuple[onnxruntime.InferenceSession, Tokenizer]:
    """Code and memory read texts to different lengths, but hold one copy of a model."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    tokenizer = Tokenizer.from_file(str(vocabulary))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return onnxruntime.InferenceSession(graph, options, list(dict.fromkeys([provider, _CPU]))), tokenizer


class Embedder(Backend):
    def __init__(
        self, model: ModelFolder, max_tokens: int = HEAD_TOKENS, graph: Path | None = None, in_bulk: bool = False
    ) -> None:
        if (manifest := model.manifest()) is None:
            raise VectrError(f"The model {model.name} is not built yet.")
        self.name, self.manifest = model.name, manifest
        damaged = DamagedModelError(f"The model {model.name} was damaged, and is to be built again.")
        with _loading:
            if not model.check():
                raise damaged
            try:
                if not (in_bulk and has_cuda() and self._load_on_gpu(model)):
                    self._load(model, graph or model.graph, _CPU)
            except Exception as error:
                if manifest.checksums:
                    raise
                model.discard()  # Built without checksums, it can show its damage in no other way.
                raise damaged from error
        self._input_names = [each.name for each in self._session.get_inputs()]
        self._text_tokens = min(max_tokens, manifest.most_tokens) - self._tokenizer.num_special_tokens_to_add(False)

    def _load(self, model: ModelFolder, graph: Path, provider: str) -> None:
        self.provider = provider
        self._session, self._tokenizer = _runtime(graph, model.tokenizer, self.manifest.fingerprint, provider)

    def _load_on_gpu(self, model: ModelFolder) -> bool:
        """The 8-bit operators have no CUDA kernels. With no driver, onnxruntime quietly takes the CPU."""
        from .preparing import prepare_unquantized

        try:
            self._load(model, prepare_unquantized(model), _CUDA)
        except Exception as error:
            log.warning("Embedding on the CPU, since the GPU could not be used: %s", error)
            return False
        return _CUDA in self._session.get_providers()

    def _batches(self, texts: list[str]) -> Iterator[tuple[list[int], np.ndarray]]:
        """Grouped by length, to spare padding."""
        encodings = [self.tokenize(text) for text in texts]
        waiting = sorted(range(len(texts)), key=lambda index: -len(encodings[index]))
        while waiting:
            count = max(1, _BATCH_TOKENS[self.provider] // max(1, len(encodings[waiting[0]])))
            indices, waiting = waiting[:count], waiting[count:]
            yield indices, self._run([encodings[index] for index in indices])

    def tokenize(self, text: str) -> Encoding:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        encoding.truncate(self._text_tokens)
        return self._tokenizer.post_process(encoding)

    def _run(self, encodings: list[Encoding]) -> np.ndarray:
        ids = np.full((len(encodings), max(1, len(encodings[0]))), self.manifest.pad_id, np.int64)
        mask = np.zeros_like(ids)
        for row, encoding in enumerate(encodings):
            ids[row, : len(encoding)] = encoding.ids
            mask[row, : max(1, len(encoding))] = 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        inputs["position_ids"] = mask.cumsum(axis=1) - 1
        hidden = np.asarray(self._session.run(None, {name: inputs[name] for name in self._input_names})[0])
        pooled = self._pooled(hidden, mask) if hidden.ndim == 3 else hidden
        if self.manifest.width:
            pooled = pooled[:, : self.manifest.width]
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).astype(np.float32)

    def _pooled(self, hidden: np.ndarray, mask: np.ndarray) -> np.ndarray:
        match self.manifest.pooling:
            case "cls":
                return hidden[:, 0]
            case "lasttoken":
                return hidden[np.arange(len(hidden)), mask.sum(axis=1) - 1]
            case "max":
                return np.where(mask[..., None], hidden, -np.inf).max(axis=1)
        return (hidden * mask[..., None]).sum(axis=1)
