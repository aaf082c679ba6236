"""Parsing for the API and the CLI. It happens in a short-lived subprocess, since a parser can crash.

The child is __main__.py. It reads the texts from its input, and writes one length-prefixed result for each.
"""

import struct
import subprocess
import sys
import time
from typing import NamedTuple

import msgspec

from ..languages import language_of
from .facts import FileFacts

_TIMEOUT_SECONDS = 40
_LENGTH = struct.Struct("<Q")


class ParsedTexts(NamedTuple):
    """The outcome of `parse_in_subprocess`, by path."""

    facts: dict[str, FileFacts]
    # Texts in a parsed language that could not be parsed. What they define is unknown.
    failed: list[str]


def parse_in_subprocess(texts: dict[str, str]) -> ParsedTexts:
    """Extract the facts of each text, given by its path. A text that crashes the parser costs no other its facts."""
    parseable = [path for path, text in texts.items() if language_of(path, text).is_parsed]
    pending = [path for path in parseable if "\0" not in texts[path]]
    facts = {}
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while pending and (seconds := deadline - time.monotonic()) > 0:
        results = _decode_results(_run_child({path: texts[path] for path in pending}, seconds))
        for path, result in zip(pending, results, strict=False):
            if result is not None:
                facts[path] = result
        # The first text without a result is the one that ended the process.
        pending = pending[len(results) + 1 :]
    return ParsedTexts(facts, failed=[path for path in parseable if path not in facts])


def _run_child(texts: dict[str, str], seconds: float) -> bytes:
    command = [sys.executable, "-P", "-m", __name__.rpartition(".")[0]]
    try:
        return subprocess.run(command, input=msgspec.msgpack.encode(texts), capture_output=True, timeout=seconds).stdout
    except subprocess.TimeoutExpired as timeout:
        return timeout.stdout or b""


def encode_result(facts: FileFacts | None) -> bytes:
    """One result, as the child writes it."""
    encoded = msgspec.msgpack.encode(facts)
    return _LENGTH.pack(len(encoded)) + encoded


def _decode_results(output: bytes) -> list[FileFacts | None]:
    """The results that the child wrote completely."""
    results = []
    position = 0
    while position + _LENGTH.size <= len(output):
        (length,) = _LENGTH.unpack_from(output, position)
        start = position + _LENGTH.size
        position = start + length
        if position <= len(output):
            results.append(msgspec.msgpack.decode(output[start:position], type=FileFacts | None))
    return results
