"""A local model in a child process, which starts when it is needed and ends when it has been idle.

Only the end of a process gives back all that onnxruntime and the tokenizer take, and a child that is loading holds up
no request. The child is ../__main__.py. Both sides write pickles, and an answer bears its request's number.
"""

import contextlib
import itertools
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from ... import settings, system
from ...errors import VectrError
from ..types import Backend, ModelFiles

if TYPE_CHECKING:
    import numpy as np

_BATCH_TEXTS = 8
# Far more than a load or a batch takes. A child that is silent for so long is stuck.
_STUCK_SECONDS = 60

# By the model's folder and fingerprint. Code and memory read to different lengths, but share one child.
_children: dict[tuple[Path, str], "_Child"] = {}
_children_lock = threading.Lock()


class OnDemandBackend(Backend):
    """A local model that is in memory only while it is used. Embedding waits for it to be loaded again."""

    def __init__(self, model: ModelFiles, max_tokens: int) -> None:
        """Load the model a first time, so that one that cannot run raises VectrError here."""
        manifest = model.manifest()
        if manifest is None:
            raise VectrError(f"The model {model.name} is not built yet.")
        self.name = model.name
        self.manifest = manifest
        self._model = model
        self._max_tokens = max_tokens
        self._key = model.path, manifest.fingerprint
        self._loaded_child()

    @property
    def is_loaded(self) -> bool:
        return _children[self._key].is_loaded

    @property
    def has_failed(self) -> bool:
        return bool(_children[self._key].failure)

    def wake(self, seconds: float = 0) -> bool:
        return self._child().wait_until_loaded(seconds)

    def _child(self) -> "_Child":
        """The model's child, which is started if there is none. Its idle time begins anew."""
        with _children_lock:
            child = _children.get(self._key)
            if child is None or not child.keep():
                child = _children[self._key] = _Child(self._model, self.manifest.fingerprint, self._max_tokens)
            return child

    def _loaded_child(self) -> "_Child":
        child = self._child()
        if not child.wait_until_loaded(_STUCK_SECONDS):
            raise VectrError(child.failure or f"The model {self.name} did not load.")
        return child

    def _batches(self, texts: list[str]) -> Iterator[tuple[list[int], "np.ndarray"]]:
        for start in range(0, len(texts), _BATCH_TEXTS):
            batch = texts[start : start + _BATCH_TEXTS]
            try:
                vectors = self._loaded_child().embed(batch, self._max_tokens)
            except _EndedError:  # It was killed, as by a system that is short of memory.
                vectors = self._loaded_child().embed(batch, self._max_tokens)
            yield list(range(start, start + len(batch))), vectors


class _EndedError(VectrError):
    def __init__(self) -> None:
        super().__init__("The model's process ended before it had answered.")


class _Child:
    """One run of a model's process, from its start to its end. Many threads may embed at once."""

    def __init__(self, model: ModelFiles, fingerprint: str, max_tokens: int) -> None:
        self.is_loaded = False
        # Why it could not load the model.
        self.failure = ""
        self._idle_seconds = settings.model_idle_seconds()
        self._used_at = time.monotonic()
        # Since when it has been loading, or has owed an answer with none coming.
        self._silent_since = time.monotonic()
        self._process: subprocess.Popen[bytes] | None = None
        self._numbers = itertools.count()
        self._unanswered: dict[int, Future[np.ndarray]] = {}
        self._load_is_over = threading.Event()
        self._ended = threading.Event()
        self._lock = threading.Lock()
        self._sending = threading.Lock()
        greeting = model.choice, fingerprint, max_tokens
        threading.Thread(target=self._run, args=(greeting,), name="model", daemon=True).start()

    def keep(self) -> bool:
        """Begin its idle time anew. False if it has ended."""
        with self._lock:
            self._used_at = time.monotonic()
            return not self._ended.is_set()

    def wait_until_loaded(self, seconds: float) -> bool:
        self._load_is_over.wait(seconds)
        return self.is_loaded

    def embed(self, texts: list[str], max_tokens: int) -> "np.ndarray":
        answer: Future[np.ndarray] = Future()
        with self._lock:
            if self._ended.is_set():
                raise _EndedError
            if not self._unanswered:
                self._silent_since = time.monotonic()
            number = next(self._numbers)
            self._unanswered[number] = answer
        with contextlib.suppress(OSError, ValueError):  # Its end fails the answer.
            self._send((number, texts, max_tokens))
        return answer.result()

    def end(self) -> None:
        """Kill the process, and fail whoever still waits for it."""
        with self._lock:
            self.is_loaded = False
            self._ended.set()
            unanswered, self._unanswered = self._unanswered, {}
        if self._process:
            self._process.kill()
        self._load_is_over.set()
        for answer in unanswered.values():
            answer.set_exception(_EndedError())

    def _send(self, message: object) -> None:
        assert self._process
        with self._sending:
            write_message(cast(BinaryIO, self._process.stdin), message)

    def _run(self, greeting: object) -> None:
        """Start the process, and pass on its answers until it ends. On Linux it ends with this thread."""
        command = [sys.executable, "-P", "-m", __name__.rsplit(".", 2)[0]]
        try:
            with system.start_python(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as self._process:
                try:
                    self._converse(greeting, cast(BinaryIO, self._process.stdout))
                finally:
                    self._process.kill()
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            if not self._load_is_over.is_set():
                self.failure = f"The model's process did not start: {error}"
        finally:
            self.end()

    def _converse(self, greeting: object, output: BinaryIO) -> None:
        threading.Thread(target=self._end_when_idle_or_stuck, name="model-idle", daemon=True).start()
        self._send(greeting)
        self.failure = pickle.load(output)
        with self._lock:
            if self.failure or self._ended.is_set():
                return
            self.is_loaded = True
            self._used_at = time.monotonic()
        self._load_is_over.set()
        while True:
            self._deliver(*pickle.load(output))

    def _deliver(self, number: int, vectors: "np.ndarray", failure: str) -> None:
        with self._lock:
            answer = self._unanswered.pop(number, None)
            self._used_at = self._silent_since = time.monotonic()
        if answer and failure:
            answer.set_exception(VectrError(failure))
        elif answer:
            answer.set_result(vectors)

    def _end_when_idle_or_stuck(self) -> None:
        while not self._ended.wait(min(1, self._idle_seconds)):
            with self._lock:
                ends_at = self._used_at + self._idle_seconds
                if self._unanswered or not self.is_loaded:
                    ends_at = self._silent_since + _STUCK_SECONDS
                if time.monotonic() > ends_at:
                    self._ended.set()  # Under the lock, so that whoever has just kept it can count on it.
        self.end()


def write_message(pipe: BinaryIO, message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
