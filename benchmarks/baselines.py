"""The two baselines for a source tree: the time to parse it, and the time that ripgrep takes to search it.

This file is also the script whose run is the time to parse, so it imports nothing that would slow its start.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from tree_sitter_language_pack import get_parser

PARSING = "the time to parse it"
RIPGREP = "ripgrep"

_WORDS = "timeout password migration template encoding transaction hostname permission checksum".split()


def parse_seconds(tree: Path) -> float:
    """Time one process that reads every file, and parses the Python and JavaScript with tree-sitter."""
    return _run_seconds([sys.executable, "-P", __file__, str(tree)])


def ripgrep_seconds(tree: Path) -> float:
    """Time `rg -i WORD` on a warm page cache: the median of nine words."""
    warm_page_cache(tree)
    return statistics.median(_run_seconds(["rg", "-i", word, str(tree)]) for word in _WORDS)


def warm_page_cache(tree: Path) -> None:
    _run_seconds(["rg", "-uuu", "-c", "", str(tree)])


def _run_seconds(command: list[str]) -> float:
    started = time.perf_counter()
    # Ripgrep stops at the first match when its output is the null device.
    subprocess.run(command, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def _read_and_parse(tree: str) -> None:
    parsers = {".py": get_parser("python"), ".js": get_parser("javascript")}
    for folder, _, names in os.walk(tree):
        for name in names:
            with open(os.path.join(folder, name), "rb") as file:
                source = file.read()
            if parser := parsers.get(os.path.splitext(name)[1]):
                parser.parse(source)


if __name__ == "__main__":
    _read_and_parse(sys.argv[1])
