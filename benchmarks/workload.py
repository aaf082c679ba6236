"""Queries and edits, drawn from the corpus with a fixed seed."""

import random
import re
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from .daemon import Daemon

_DEFINED = re.compile(r"^\s*(?:def|class) (\w{6,})", re.MULTILINE)
_SENTENCE = re.compile(r'(?:"""\s*|# )([A-Z][a-z]+(?: [a-z]+){3,9})')
_GIVE_UP_SECONDS = 60


def python_files(tree: Path) -> list[Path]:
    files = sorted(path for path in tree.rglob("*.py") if not path.is_symlink() and path.stat().st_size > 500)
    random.Random(0).shuffle(files)
    return files


def sample_queries(tree: Path, count: int) -> tuple[list[str], list[str]]:
    """Names that the corpus defines, and sentences from its comments: `count` of each, all different."""
    chooser = random.Random(0)
    names: dict[str, None] = {}
    sentences: dict[str, None] = {}
    for file in python_files(tree):
        text = file.read_text(errors="replace")
        for pattern, found in ((_DEFINED, names), (_SENTENCE, sentences)):
            if len(found) < count and (matches := pattern.findall(text)):
                found[chooser.choice(matches)] = None
        if len(names) == len(sentences) == count:
            break
    return list(names), list(sentences)


def mixed_queries(tree: Path, count: int) -> list[str]:
    """A third are names, and the rest sentences."""
    names, sentences = sample_queries(tree, count)
    queries = names[: count // 3] + sentences[: count - count // 3]
    random.Random(0).shuffle(queries)
    return queries


def look_up_names(tree: Path, count: int, seed: str) -> list[str]:
    """Different names of functions, methods and classes outside the tests, each as likely as any other."""
    files = [file for file in python_files(tree) if "tests" not in file.relative_to(tree).parts]
    names = {name for file in files for name in re.findall(r"(?m)^\s*(?:def|class) (\w+)", file.read_text("utf-8"))}
    return random.Random(seed).sample(sorted(names), count)


def time_edits(daemon: Daemon, files: list[Path], goes_on: Callable[[], bool]) -> list[float]:
    """Seconds from saving a new function until search finds it, for each edit made while `goes_on`."""
    seconds = []
    originals = {}
    try:
        for file in files:
            time.sleep(random.uniform(0.1, 0.3))
            if not goes_on():
                break
            originals[file] = file.read_bytes()
            word = "zq" + "".join(secrets.choice("bcdfghjkmnp") for _ in range(10))
            file.write_bytes(originals[file] + f"\n\ndef {word}():\n    return 1\n".encode())
            saved = time.perf_counter()
            while not any(word in hit["content"] for hit in daemon.search(word, n_results=3)):
                if time.perf_counter() - saved > _GIVE_UP_SECONDS:
                    raise TimeoutError(f"The edit of {file} was never found.")
                time.sleep(0.02)
            seconds.append(time.perf_counter() - saved)
    finally:
        for file, original in originals.items():
            file.write_bytes(original)
    return seconds
