"""Seeded workloads: queries drawn from a corpus, stand-in vectors, and a generated repository that keeps changing."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

_DEFINED_NAME = re.compile(r"^\s*(?:def|class) (\w{6,})", re.MULTILINE)
_SENTENCE = re.compile(r'(?:"""\s*|# )([A-Z][a-z]+(?: [a-z]+){3,9})')

WORDS = ["apple", "brick", "cloud", "drum", "eagle", "flint", "grape", "harp"]
_FOLDERS = ["core", "web", "core/deep"]
PATHS = [f"{folder}/{word}{suffix}" for folder in _FOLDERS for word in WORDS[:4] for suffix in (".py", ".js", ".md")]
_BRANCHES = ["main", "left", "right"]
# By suffix: how a generated file begins, and one definition that uses another.
_TEMPLATES = {
    ".py": ("from core.apple import brick\n\n", "def {}(item):\n    return {}(item)\n\n"),
    ".js": ("import { brick } from './apple.js';\n\n", "export function {}(item) {{\n  return {}(item);\n}}\n"),
    ".md": ("", "# {}\n\nIt is made of {}.\n\n"),
}


def python_files(tree: Path) -> list[Path]:
    """The Python files of over 500 bytes, shuffled."""
    files = sorted(path for path in tree.rglob("*.py") if not path.is_symlink() and path.stat().st_size > 500)
    random.Random(0).shuffle(files)
    return files


def sample_queries(tree: Path, count: int) -> tuple[list[str], list[str]]:
    """Names that the corpus defines, and sentences from its comments: `count` of each, all different."""
    rng = random.Random(0)
    names: list[str] = []
    sentences: list[str] = []
    for file in python_files(tree):
        text = file.read_text(errors="replace")
        for pattern, found in ((_DEFINED_NAME, names), (_SENTENCE, sentences)):
            if len(found) < count and (matches := pattern.findall(text)):
                match = rng.choice(matches)
                if match not in found:
                    found.append(match)
        if len(names) == len(sentences) == count:
            break
    return names, sentences


def mixed_queries(tree: Path, count: int) -> list[str]:
    """Different queries, of which a third are names and the rest sentences."""
    names, sentences = sample_queries(tree, count)
    queries = names[: count // 3] + sentences[: count - count // 3]
    random.Random(0).shuffle(queries)
    return queries


def defined_names(tree: Path, count: int, seed: str) -> list[str]:
    """Different names of functions, methods and classes outside the tests, each as likely as any other."""
    files = [file for file in python_files(tree) if "tests" not in file.relative_to(tree).parts]
    names = {name for file in files for name in re.findall(r"(?m)^\s*(?:def|class) (\w+)", file.read_text("utf-8"))}
    return random.Random(seed).sample(sorted(names), count)


def with_noise(vectors: np.ndarray, deviation: float, rng: np.random.Generator) -> np.ndarray:
    """Unit vectors near these real ones, to fill a store that would take hours to embed."""
    noisy = vectors + rng.normal(0, deviation, vectors.shape)
    return noisy / np.linalg.norm(noisy, axis=-1, keepdims=True)


def git(folder: Path, *arguments: str | Path) -> None:
    """Run git, whatever the user's own identity and signing settings are."""
    command = ["git"]
    for option in ("user.name=Test", "user.email=test@example.com", "commit.gpgsign=false", "gc.auto=0"):
        command += ["-c", option]
    subprocess.run([*command, *arguments], cwd=folder, check=True, capture_output=True)


class GeneratedRepository:
    """A small git repository of modules that call each other, with random changes to make to it.

    Its files and their chunks come from a bounded set, so its index and its vectors cannot grow for ever.
    """

    def __init__(self, root: Path, rng: random.Random, data_files: int = 0) -> None:
        self.root = root
        self._rng = rng
        (root / "data").mkdir(parents=True)
        for number in range(data_files):
            (root / "data" / f"{number}.json").write_text(f'{{"{WORDS[number % len(WORDS)]}": {number}}}\n')
        for path in PATHS[::2]:
            self.write(path)
        git(root, "init", "-b", _BRANCHES[0])
        self._commit()
        for branch in _BRANCHES[1:]:
            git(root, "branch", branch)

    def change(self) -> None:
        """Make one random change."""
        weights = {self.write: 10, self._rename: 3, self._delete: 2, self._move_folder: 1, self._switch_branch: 1}
        (action,) = self._rng.choices(list(weights), list(weights.values()))
        action()

    def write(self, path: str = "") -> None:
        """Give new content to this file, or to a random one."""
        file = self.root / (path or self._rng.choice(PATHS))
        text, definition = _TEMPLATES[file.suffix]
        for number in self._rng.sample(range(len(WORDS)), self._rng.randint(1, 3)):
            text += definition.format(WORDS[number], WORDS[number - self._rng.randint(1, 2)])
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def _rename(self) -> None:
        source, target = (self.root / path for path in self._rng.sample(PATHS, 2))
        if source.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)

    def _delete(self) -> None:
        (self.root / self._rng.choice(PATHS)).unlink(missing_ok=True)

    def _move_folder(self) -> None:
        source, target = (self.root / name for name in self._rng.sample(_FOLDERS[:2], 2))
        if source.exists():
            shutil.rmtree(target, ignore_errors=True)
            source.rename(target)

    def _switch_branch(self) -> None:
        self._commit()
        git(self.root, "checkout", self._rng.choice(_BRANCHES))

    def _commit(self) -> None:
        git(self.root, "add", "-A")
        git(self.root, "commit", "--allow-empty", "-m", "state")
