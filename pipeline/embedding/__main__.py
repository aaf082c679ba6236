"""The child process of `OnDemandBackend`. It loads one model, and embeds what it is sent until its input ends."""

import contextlib
import os
import pickle
import signal
import threading
from collections.abc import Iterator
from functools import cache
from typing import BinaryIO

from .. import system
from ..errors import VectrError
from .backends import write_message
from .model import EmbeddingModel

# So that a query need not wait for long documents.
_THREADS = 8


def main() -> None:
    system.request_parent_death_signal()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    with _until_parent_ends():
        _Server(system.take_standard_input(), answers).serve()


@contextlib.contextmanager
def _until_parent_ends() -> Iterator[None]:
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        yield
    os._exit(0)


class _Server:
    """The first message names the model. Each later one is answered with its vectors, or with what went wrong."""

    def __init__(self, requests: BinaryIO, answers: BinaryIO) -> None:
        self._requests = requests
        self._answers = answers
        self._choice, self._fingerprint, self._usual_tokens = pickle.load(requests)
        # One for each length to which texts are read.
        self._backend = cache(EmbeddingModel(self._choice).load)
        self._reading = threading.Lock()
        self._writing = threading.Lock()

    def serve(self) -> None:
        failure = self._load()
        write_message(self._answers, failure)
        if not failure:
            for _ in range(_THREADS - 1):
                threading.Thread(target=self._answer_for_ever).start()
            self._answer_for_ever()

    def _load(self) -> str:
        """Why the model cannot be used. Empty if it can."""
        try:
            fingerprint = self._backend(self._usual_tokens).manifest.fingerprint
        except VectrError as error:
            return str(error)
        except Exception as error:
            return f"The model {self._choice.name} did not load: {error}"
        return "" if fingerprint == self._fingerprint else f"The model {self._choice.name} has been replaced."

    def _answer_for_ever(self) -> None:
        with _until_parent_ends():
            while True:
                with self._reading:
                    number, texts, max_tokens = pickle.load(self._requests)
                try:
                    answer = number, self._backend(max_tokens).embed_as_given(texts), ""
                except Exception as error:
                    answer = number, None, f"The model {self._choice.name} failed: {error}"
                with self._writing:
                    write_message(self._answers, answer)


if __name__ == "__main__":
    main()
