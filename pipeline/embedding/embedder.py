"""Running the model."""

import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Encoding, Tokenizer

from ..errors import VectrError
from .model_folder import ModelFolder

HEAD_TOKENS = 64
# About a tenth of a second: between batches, a worker looks for waiting edits.
_BATCH_TOKENS = 256


_loading = threading.Lock()


@lru_cache(maxsize=2)
def _runtime(graph: Path, vocabulary: Path, fingerprint: str) -> tuple[onnxruntime.InferenceSession, Tokenizer]:
    """Code and memory read texts to different lengths, but hold one copy of a model."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    tokenizer = Tokenizer.from_file(str(vocabulary))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"]), tokenizer


class Embedder:
    def __init__(self, model: ModelFolder, max_tokens: int = HEAD_TOKENS, graph: Path | None = None) -> None:
        manifest = model.manifest()
        if manifest is None:
            raise VectrError(f"The model {model.name} is not built yet.")
        self.manifest = manifest
        with _loading:
            self._session, self._tokenizer = _runtime(graph or model.graph, model.tokenizer, manifest.fingerprint)
        self._input_names = [each.name for each in self._session.get_inputs()]
        self._text_tokens = max_tokens - self._tokenizer.num_special_tokens_to_add(False)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """One float32 row of unit length for each text."""
        rows = {index: row for indices, batch in self.batches(texts) for index, row in zip(indices, batch, strict=True)}
        return np.stack([rows[index] for index in range(len(texts))])

    def batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], np.ndarray]]:
        """The texts' positions and vectors, a few at a time, grouped by length to spare padding."""
        encodings = [self.tokenize(text) for text in texts]
        waiting = sorted(range(len(texts)), key=lambda index: -len(encodings[index]))
        while waiting:
            count = max(1, _BATCH_TOKENS // len(encodings[waiting[0]]))
            indices, waiting = waiting[:count], waiting[count:]
            yield indices, self._run([encodings[index] for index in indices])

    def tokenize(self, text: str) -> Encoding:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        encoding.truncate(self._text_tokens)
        return self._tokenizer.post_process(encoding)

    def _run(self, encodings: list[Encoding]) -> np.ndarray:
        ids = np.full((len(encodings), len(encodings[0])), self.manifest.pad_id, np.int64)
        mask = np.zeros_like(ids)
        for row, encoding in enumerate(encodings):
            ids[row, : len(encoding)] = encoding.ids
            mask[row, : len(encoding)] = 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        hidden = np.asarray(self._session.run(None, {name: inputs[name] for name in self._input_names})[0])
        pooled = hidden[:, 0] if self.manifest.pooling == "cls" else (hidden * mask[..., None]).sum(axis=1)
        return (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).astype(np.float32)
