"""A small repository of modules that call each other, and random changes to it."""

import random
import shutil
import subprocess
from pathlib import Path

WORDS = ["apple", "brick", "cloud", "drum", "eagle", "flint", "grape", "harp"]
_FOLDERS = ["core", "web", "core/deep"]
PATHS = [f"{folder}/{word}{ending}" for folder in _FOLDERS for word in WORDS[:4] for ending in (".py", ".js", ".md")]
_BRANCHES = ["main", "left", "right"]


class GeneratedRepository:
    """Its files and their chunks come from a bounded set, and so do its vectors."""

    def __init__(self, root: Path, chance: random.Random, data_files: int = 0) -> None:
        self.root, self._chance = root, chance
        (root / "data").mkdir(parents=True)
        for number in range(data_files):
            (root / "data" / f"{number}.json").write_text(f'{{"{WORDS[number % len(WORDS)]}": {number}}}\n')
        for path in PATHS[::2]:
            self.write(path)
        self._git("init", "-b", _BRANCHES[0])
        self._commit()
        for branch in _BRANCHES[1:]:
            self._git("branch", branch)

    def write(self, path: str = "") -> None:
        file = self.root / (path or self._chance.choice(PATHS))
        file.parent.mkdir(parents=True, exist_ok=True)
        names = self._chance.sample(range(len(WORDS)), self._chance.randint(1, 3))
        pairs = [(WORDS[name], WORDS[name - self._chance.randint(1, 2)]) for name in names]
        head, template = {
            ".py": ("from core.apple import brick\n\n", "def {}(item):\n    return {}(item)\n\n"),
            ".js": ("import { brick } from './apple.js';\n\n", "export function {}(item) {{\n  return {}(item);\n}}\n"),
            ".md": ("", "# {}\n\nIt is made of {}.\n\n"),
        }[file.suffix]
        file.write_text(head + "".join(template.format(*pair) for pair in pairs))

    def change(self) -> None:
        actions = [self.write, self._rename, self._delete, self._move_folder, self._switch_branch]
        self._chance.choices(actions, [10, 3, 2, 1, 1])[0]()

    def _rename(self) -> None:
        source, target = (self.root / path for path in self._chance.sample(PATHS, 2))
        if source.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)

    def _delete(self) -> None:
        (self.root / self._chance.choice(PATHS)).unlink(missing_ok=True)

    def _move_folder(self) -> None:
        source, target = (self.root / name for name in self._chance.sample(_FOLDERS[:2], 2))
        if source.exists():
            shutil.rmtree(target, ignore_errors=True)
            source.rename(target)

    def _switch_branch(self) -> None:
        self._commit()
        self._git("checkout", self._chance.choice(_BRANCHES))

    def _commit(self) -> None:
        self._git("add", "-A")
        self._git("commit", "--allow-empty", "-m", "state")

    def _git(self, *arguments: str) -> None:
        options = ["user.name=Test", "user.email=test@example.com", "commit.gpgsign=false", "gc.auto=0"]
        command = ["git", *(word for option in options for word in ("-c", option)), *arguments]
        subprocess.run(command, cwd=self.root, check=True, capture_output=True)
