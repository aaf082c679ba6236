"""A short-lived process: the facts of some files as they were at a commit. Paths come on standard input."""

import os
import sys

import msgspec

from ..parsing.facts import Facts
from ..parsing.languages import language_of
from ..parsing.outline import MAX_PARSED_BYTES, outline
from ..workspace.git import run_git
from ..workspace.text import decode, split_lines


def facts_at(root: str, commit: str, paths: list[str]) -> dict[str, tuple[str, Facts]]:
    found = {}
    for path in paths:
        text = decode(os.fsencode(run_git(root, "cat-file", "blob", f"{commit}:./{path}") or ""))
        if len(text) <= MAX_PARSED_BYTES and "\0" not in text:
            found[path] = text, outline(language_of(path, text), text.encode(), split_lines(text))
    return found


if __name__ == "__main__":
    asked = sys.stdin.buffer.read().decode().split("\0")
    sys.stdout.buffer.write(msgspec.msgpack.encode(facts_at(sys.argv[1], sys.argv[2], asked)))
