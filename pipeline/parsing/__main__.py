"""The child process of `parse_in_subprocess`."""

import sys

import msgspec

from ..languages import language_of
from ..text import split_lines
from .extraction import extract_facts
from .facts import MAX_PARSED_BYTES
from .isolation import encode_result


def main() -> None:
    """Parse each text from standard input, and write each result before starting on the next."""
    for path, text in msgspec.msgpack.decode(sys.stdin.buffer.read()).items():
        facts = None
        if len(text) <= MAX_PARSED_BYTES:
            facts, _ = extract_facts(language_of(path, text), text.encode(), split_lines(text), path)
        sys.stdout.buffer.write(encode_result(facts))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
