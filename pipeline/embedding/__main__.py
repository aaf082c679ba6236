"""The child process of `OnDemandBackend`. It loads one model, and embeds what it is sent until its input ends."""

import contextlib
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import BinaryIO

from .. import system
from ..errors import VectrError
from .backends import write_message
from .model import EmbeddingModel

# So that a query need not wait for long documents.
_THREADS = 8


def serve(requests: BinaryIO, answers: BinaryIO) -> None:
    """Say whether the model has loaded, then answer each request with its vectors or with what went wrong."""
    choice, fingerprint, usual_tokens = pickle.load(requests)
    backend = cache(EmbeddingModel(choice).load)
    sending = threading.Lock()

    def answer(number: int, texts: list[str], max_tokens: int) -> None:
        try:
            message = number, backend(max_tokens).embed_as_given(texts), ""
        except Exception as error:
            message = number, None, f"The model {choice.name} failed: {error}"
        with sending:
            write_message(answers, message)

    try:
        if backend(usual_tokens).manifest.fingerprint != fingerprint:
            raise VectrError(f"The model {choice.name} has been replaced.")
    except Exception as error:
        write_message(answers, str(error) if isinstance(error, VectrError) else f"{choice.name} did not load: {error}")
        return
    write_message(answers, "")
    threads = ThreadPoolExecutor(_THREADS)
    while True:
        threads.submit(answer, *pickle.load(requests))


def main() -> None:
    system.request_parent_death_signal()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):  # The parent has ended.
        serve(system.take_standard_input(), answers)
    os._exit(0)


if __name__ == "__main__":
    main()
