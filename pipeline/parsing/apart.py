"""Parsing for the API and the CLI. It happens in a short-lived process, since a parser can crash."""

import subprocess
import sys

import msgspec

from .facts import Facts
from .languages import language_of

_SECONDS = 50


def parse_apart(texts: dict[str, str]) -> dict[str, Facts]:
    """The facts of each text, by its path. One that cannot be parsed is left out."""
    texts = {path: text for path, text in texts.items() if language_of(path, text).queries and "\0" not in text}
    if not texts:
        return {}
    command = [sys.executable, "-P", "-m", __name__]
    try:
        done = subprocess.run(command, input=msgspec.msgpack.encode(texts), capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        return {}
    return msgspec.msgpack.decode(done.stdout, type=dict[str, Facts]) if done.returncode == 0 else {}


def _parse_here(texts: dict[str, str]) -> dict[str, Facts]:
    from ..workspace.text import split_lines
    from .outline import MAX_PARSED_BYTES, outline

    return {
        path: outline(language_of(path, text), text.encode(), split_lines(text))[0]
        for path, text in texts.items()
        if len(text) <= MAX_PARSED_BYTES
    }


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.msgpack.encode(_parse_here(msgspec.msgpack.decode(sys.stdin.buffer.read()))))
