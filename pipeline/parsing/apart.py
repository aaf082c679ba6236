"""Parsing for the API and the CLI. It happens in a short-lived process, since a parser can crash."""

import struct
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from .facts import Facts
from .languages import language_of

_SECONDS = 40
_LENGTH = struct.Struct("<Q")


class Parsed(NamedTuple):
    facts: dict[str, Facts]
    # Texts in a language that we parse, which could not be parsed. What they define is unknown.
    failed: list[str]


def parse_apart(texts: dict[str, str]) -> Parsed:
    """The facts of each text, by its path. A text that crashes the parser costs no other its facts."""
    parseable = [path for path, text in texts.items() if language_of(path, text).queries]
    waiting, facts = [path for path in parseable if "\0" not in texts[path]], {}
    deadline = time.monotonic() + _SECONDS
    while waiting and (seconds := deadline - time.monotonic()) > 0:
        results = list(_results(_run_child({path: texts[path] for path in waiting}, seconds)))
        facts |= {path: result for path, result in zip(waiting, results, strict=False) if result is not None}
        # The first text without a result is the one that ended the process.
        waiting = waiting[len(results) + 1 :]
    return Parsed(facts, [path for path in parseable if path not in facts])


def _run_child(texts: dict[str, str], seconds: float) -> bytes:
    command = [sys.executable, "-P", "-m", __name__]
    try:
        return subprocess.run(command, input=msgspec.msgpack.encode(texts), capture_output=True, timeout=seconds).stdout
    except subprocess.TimeoutExpired as timeout:
        return timeout.stdout or b""


def _results(output: bytes) -> Iterator[Facts | None]:
    """Those that the child wrote whole."""
    start = _LENGTH.size
    while start <= len(output) and (end := start + _LENGTH.unpack_from(output, start - _LENGTH.size)[0]) <= len(output):
        yield msgspec.msgpack.decode(output[start:end], type=Facts | None)
        start = end + _LENGTH.size


def _parse_here(path: str, text: str) -> Facts | None:
    from ..workspace import split_lines
    from .definitions import MAX_PARSED_BYTES, outline

    if len(text) > MAX_PARSED_BYTES:
        return None
    return outline(language_of(path, text), text.encode(), split_lines(text))[0]


def _serve() -> None:
    for path, text in msgspec.msgpack.decode(sys.stdin.buffer.read()).items():
        result = msgspec.msgpack.encode(_parse_here(path, text))
        sys.stdout.buffer.write(_LENGTH.pack(len(result)) + result)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
