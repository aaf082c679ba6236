"""The two yardsticks: a floor and a scan."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

_WORDS = "timeout password migration template encoding transaction hostname permission checksum".split()


def _seconds(command: list[str]) -> float:
    started = time.perf_counter()
    # Ripgrep stops at the first match when its output is the null device.
    subprocess.run(command, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def floor(tree: Path) -> float:
    """One process that reads every file, and parses the Python and JavaScript with tree-sitter."""
    return _seconds([sys.executable, "-P", __file__, str(tree)])


def scan(tree: Path) -> float:
    """One `rg -i WORD`. It also warms the page cache."""
    _seconds(["rg", "-uuu", "-c", "", str(tree)])
    return statistics.median(_seconds(["rg", "-i", word, str(tree)]) for word in _WORDS)


def _read_and_parse(tree: str) -> None:
    from tree_sitter_language_pack import get_parser

    parsers = {".py": get_parser("python"), ".js": get_parser("javascript")}
    for folder, _, names in os.walk(tree):
        for name in names:
            with open(os.path.join(folder, name), "rb") as file:
                source = file.read()
            if parser := parsers.get(os.path.splitext(name)[1]):
                parser.parse(source)


if __name__ == "__main__":
    _read_and_parse(sys.argv[1])
