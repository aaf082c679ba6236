"""The one door to git. It runs nothing that a repository names, and a failure is an error, never an empty answer."""

import contextlib
import os
import subprocess
import sys
import threading
import time
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from ..errors import VectrError
from .skips import MAX_FILE_BYTES

LONGEST_SECONDS = 30
# Listing a monorepo from a cold disk takes a while, and no request waits for it.
LONGEST_LISTING_SECONDS = 300
# Git waits for ever on a pipe that stands in for one of its files. Such a wait is cut short.
LONGEST_IDLE_SECONDS = 4

# Set when Vectr is started from a git hook; they would point every call at that repository.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_ENVIRONMENT = {
    # A partial clone fetches what it lacks, through whatever program its config names.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    # Writing the index would run a hook, and take the lock that the user's own commands need.
    "GIT_OPTIONAL_LOCKS": "0",
    "VECTR_GIT_EMPTY": "",
}
_SETTINGS = (
    "core.fsmonitor=",
    "diff.autoRefreshIndex=false",
    "log.showSignature=false",
    # A committed folder can pose as a git directory, with a config of its own.
    "safe.bareRepository=explicit",
    "core.quotePath=false",
    # Git compares larger files without loading them.
    f"core.bigFileThreshold={MAX_FILE_BYTES}",
)
_DIFFING_COMMANDS = ("diff", "diff-index", "log", "show")
# In a submodule, git would run again, under that one's config.
_DIFF_OPTIONS = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=all")
# As we call them, these read no file of the working tree, and so run no filter.
_UNFILTERED_COMMANDS = ("cat-file", "check-ignore", "config", "ls-files", "ls-tree", "rev-list", "rev-parse")


class GitError(VectrError):
    code = "git_failed"


def git_output(folder: Path | str, command: str, *arguments: str, stdin: str = "", seconds: float = 0) -> str:
    """What a git command prints. Raises GitError if it fails, or takes longer than `seconds` or the usual limit."""
    return _output(command, _run(folder, command, arguments, stdin, seconds or LONGEST_SECONDS))


def git_lookup(folder: Path | str, command: str, *arguments: str, stdin: str = "") -> str | None:
    """As `git_output`, for a command that says "there is none" with exit code 1. That gives None."""
    done = _run(folder, command, arguments, stdin, LONGEST_SECONDS)
    return None if done.returncode == 1 and b"error:" not in done.stderr else _output(command, done)


def _output(command: str, done: subprocess.CompletedProcess[bytes]) -> str:
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[:500]
        raise GitError(f"git {command} failed: {said or f'exit code {done.returncode}'}")
    return os.fsdecode(done.stdout)


def _run(
    folder: Path | str, command: str, arguments: Sequence[str], stdin: str, seconds: float
) -> subprocess.CompletedProcess[bytes]:
    options = [part for setting in _SETTINGS for part in ("-c", setting)]
    if command not in _UNFILTERED_COMMANDS:
        options += _without_filters(folder)
    if command in _DIFFING_COMMANDS:
        arguments = (*_DIFF_OPTIONS, *arguments)
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
    try:
        process = subprocess.Popen(
            [_program(), "--no-pager", *options, command, *arguments],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment | _ENVIRONMENT,
        )
    except (OSError, ValueError) as error:
        raise GitError(f"git could not be run in {folder}: {getattr(error, 'strerror', error)}") from None
    with process, _TimeLimit(process.pid, seconds) as limit:
        output, errors = process.communicate(os.fsencode(stdin))
    if limit.verdict:
        raise GitError(f"git {command} was stopped in {folder}: {limit.verdict}")
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def _program() -> str:
    """A relative entry of PATH, and on Windows the working folder, would find a repository's own `git`."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        program = os.path.join(folder, "git.exe" if sys.platform == "win32" else "git")
        if os.path.isfile(program) and os.access(program, os.X_OK):
            return program
    raise GitError("git is not on the PATH")


def _without_filters(folder: Path | str) -> list[str]:
    """Options that turn off each filter that is configured. Git has no switch for all of them."""
    listed = git_lookup(folder, "config", "-z", "--name-only", "--get-regexp", r"^filter\.") or ""
    options = []
    for key in dict.fromkeys(filter(None, listed.split("\0"))):
        # -c would end the key at its first equals sign.
        options += [f"--config-env={key}=VECTR_GIT_EMPTY"] if "=" in key else ["-c", f"{key}="]
    return options


class _TimeLimit:
    """Kills a process that runs too long, or that sleeps without ever waking. `verdict` then says which."""

    def __init__(self, pid: int, seconds: float) -> None:
        self.verdict = ""
        self._pid = pid
        self._seconds = seconds
        self._has_ended = threading.Event()

    def __enter__(self) -> "_TimeLimit":
        threading.Thread(target=self._watch, name="git-time-limit", daemon=True).start()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._has_ended.set()
        if error:
            self._kill()

    def _watch(self) -> None:
        started = active_at = time.monotonic()
        last_activity = None
        while not self._has_ended.wait(LONGEST_IDLE_SECONDS / 8):
            now, activity = time.monotonic(), self._activity()
            if activity is None or activity != last_activity:
                last_activity, active_at = activity, now
            if now - active_at > LONGEST_IDLE_SECONDS:
                self.verdict = "it waits for something that does not come, such as a pipe in place of a file"
            elif now - started > self._seconds:
                self.verdict = f"it took over {self._seconds:g} seconds"
            if self.verdict:
                self._kill()
                return

    def _activity(self) -> object:
        """Counters that move whenever the process or a child runs. None while one is busy or waits for the disk."""
        import psutil

        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self._pid)
            family = [process, *process.children(recursive=True)]
            # Only Linux tells a process that sleeps from one that waits its turn.
            if sys.platform != "linux" or all(each.status() == psutil.STATUS_SLEEPING for each in family):
                return [(each.cpu_times(), each.num_ctx_switches()) for each in family]
        return None

    def _kill(self) -> None:
        import psutil

        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self._pid)
            for each in [*process.children(recursive=True), process]:
                with contextlib.suppress(psutil.Error):
                    each.kill()


def top_folder(folder: Path) -> Path | None:
    """The nearest folder at or above this one that has a `.git`. None outside git. It runs no git."""
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


def commit_named(folder: Path, name: str) -> str | None:
    """The hash of the commit that a branch, a tag or `HEAD` names. None if there is none."""
    found = git_lookup(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return found and found.strip()


def is_tracked(root: Path, relative: str) -> bool:
    """Whether git tracks a file below `root`, however its name is cased. False outside git."""
    return top_folder(root) is not None and bool(
        git_output(root, "ls-files", "-z", "--", f":(icase,literal){relative}")
    )


def git_folders(folder: Path) -> list[Path]:
    """Where this checkout's index and exclude file are kept. Empty outside git."""
    if top_folder(folder) is None:
        return []
    found = git_output(folder, "rev-parse", "--git-path", "index", "--git-path", "info/exclude")
    return [Path(os.path.realpath(folder / line)).parent for line in found.splitlines()]


def ignored_by_git(folder: Path | str, names: Sequence[str]) -> set[str]:
    asked = "\0".join(f"./{name}" for name in names)
    found = git_lookup(folder, "check-ignore", "-z", "--stdin", stdin=asked) or ""
    return {name.removeprefix("./") for name in found.split("\0") if name}


def ignoring_rule(folder: Path, name: str) -> tuple[str, int, str] | None:
    """The file, line and text of the rule by which git ignores a name in the folder."""
    found = git_lookup(folder, "check-ignore", "-zv", "--stdin", stdin=f"./{name}")
    if not found:
        return None
    source, line, rule, *_ = found.split("\0")
    return None if rule.startswith("!") else (os.path.join(top_folder(folder) or folder, source), int(line), rule)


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
    def below(cls, folder: str, prefix: str, only: Sequence[str]) -> "Trackable":
        pathspecs = [f":(literal){path}" for path in only]
        arguments = ("-zco", "--exclude-standard", "--", *pathspecs)
        return cls(git_output(folder, "ls-files", *arguments, seconds=LONGEST_LISTING_SECONDS), prefix)

    def __contains__(self, relative: str) -> bool:
        return _comparable(relative) in self._paths


def is_governed(root: Path) -> bool:
    """False too for a folder that its enclosing repository ignores: the user asked for it by name."""
    top = top_folder(root)
    return top == root or (top is not None and not ignored_by_git(root, ["."]))
