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

_SAMPLED_EVERY = 25
_LARGE_FILE_BYTES = 300_000
_WORDS = "timeout password migration template encoding transaction hostname permission checksum".split()


def parse_seconds(tree: Path) -> float:
    """Time one process that reads every file, and parses the Python and JavaScript with tree-sitter."""
    return _run_seconds([sys.executable, "-P", __file__, str(tree)])


def c_parse_seconds(tree: Path) -> float:
    """The time to read and parse a tree's C: that of every 25th file in order of size, scaled by bytes."""
    parser = get_parser("c")
    sizes = {file: file.stat().st_size for file in tree.rglob("*.[ch]")}
    files = sorted(sizes, key=lambda file: (sizes[file], file))
    seconds = 0.0
    # A few generated headers hold a third of the bytes, and are quicker to parse, so they are sampled apart.
    for is_large in (False, True):
        group = [file for file in files if (sizes[file] > _LARGE_FILE_BYTES) == is_large]
        if sample := group[_SAMPLED_EVERY // 2 :: _SAMPLED_EVERY] or group:
            started = time.perf_counter()
            for file in sample:
                parser.parse(file.read_bytes())
            scale = sum(sizes[file] for file in group) / sum(sizes[file] for file in sample)
            seconds += (time.perf_counter() - started) * scale
    return seconds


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
