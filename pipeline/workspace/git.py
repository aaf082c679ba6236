"""What git knows about a folder."""

import os
import subprocess
import sys
import unicodedata
from collections.abc import Sequence
from pathlib import Path

# Set when Vectr is started from a git hook; they would point every call at that repository.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def run_git(folder: Path | str, *arguments: str, stdin: str = "") -> str | None:
    """Git's output, or None where it fails or is not installed."""
    try:
        done = subprocess.run(
            # A repository's fsmonitor setting names a program to run.
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            input=os.fsencode(stdin),
            capture_output=True,
            env={name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES},
        )
    except OSError:
        return None
    return os.fsdecode(done.stdout) if done.returncode == 0 else None


def git_folders(folder: Path) -> list[Path]:
    """Where this checkout's index and exclude file are kept."""
    found = run_git(folder, "rev-parse", "--git-path", "index", "--git-path", "info/exclude") or ""
    return [(folder / line).resolve().parent for line in found.splitlines()]


def ignored_by_git(folder: Path | str, names: Sequence[str]) -> set[str]:
    asked = "\0".join(f"./{name}" for name in names)
    found = run_git(folder, "check-ignore", "-z", "--stdin", stdin=asked) or ""
    return {name.removeprefix("./") for name in found.split("\0") if name}


def ignoring_rule(folder: Path, name: str) -> tuple[str, int, str] | None:
    """The file, line and text of the rule by which git ignores a name in the folder."""
    found = run_git(folder, "check-ignore", "-zv", "--stdin", stdin=f"./{name}")
    if not found:
        return None
    source, line, rule, *_ = found.split("\0")
    top = (run_git(folder, "rev-parse", "--show-toplevel") or "").removesuffix("\n")
    return None if rule.startswith("!") else (os.path.join(top, source), int(line), rule)


def _comparable(path: str) -> str:
    # On macOS and Windows, git and the disk may spell one name in two ways.
    return path if sys.platform == "linux" else unicodedata.normalize("NFC", path).casefold()


class Trackable:
    """The files that git tracks or would track below one folder, and the folders that hold them."""

    def __init__(self, listed: str, prefix: str) -> None:
        self._paths: set[str] = set()
        for entry in listed.split("\0"):
            path = _comparable(prefix + entry).rstrip("/") if entry else ""
            while path and path not in self._paths:
                self._paths.add(path)
                path = path.rpartition("/")[0]

    @classmethod
    def below(cls, folder: str, prefix: str, only: Sequence[str]) -> "Trackable | None":
        """None where git does not govern the folder."""
        listed = run_git(folder, "--literal-pathspecs", "ls-files", "-zco", "--exclude-standard", "--", *only)
        return None if listed is None else cls(listed, prefix)

    def __contains__(self, relative: str) -> bool:
        return _comparable(relative) in self._paths


def is_governed(root: Path) -> bool:
    """False too for a folder that its enclosing repository ignores: the user asked for it by name."""
    if (root / ".git").exists():
        return True
    return any((folder / ".git").exists() for folder in root.parents) and not ignored_by_git(root, ["."])
