"""The only way that Vectr runs git.

A repository is untrusted, and its config can name programs. None of them is run, and every command has a time limit.
A failure is an error, never an empty answer.
"""

import contextlib
import os
import subprocess
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from .. import system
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
    # Git reads some of its own files whole, even an endless one. An index of a million files needs less than this.
    "GIT_ALLOC_LIMIT": "512m",
    # The value that `--config-env` gives to a filter, to turn it off.
    "VECTR_GIT_EMPTY": "",
}
_CONFIG_OVERRIDES = (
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
# With any arguments, these run no filter, which spares them the call that lists the filters.
_UNFILTERED_COMMANDS = ("check-ignore", "config", "ls-tree", "rev-list", "rev-parse")


class GitError(VectrError):
    """Git could not be run, failed, or ran out of time."""

    code = "git_failed"


class Git:
    """Runs git in one folder, which may be anywhere in a checkout. Making one costs nothing."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)

    def output(self, command: str, *arguments: str, stdin: str = "", seconds: float = 0) -> str:
        """What a command prints. Raises GitError if it fails, or takes longer than `seconds` or the usual limit."""
        result = self._run(command, arguments, stdin, seconds or LONGEST_SECONDS)
        return _checked_output(command, result)

    def lookup(self, command: str, *arguments: str, stdin: str = "") -> str | None:
        """As `output`, for a command that says "not found" with exit code 1. That gives None."""
        result = self._run(command, arguments, stdin, LONGEST_SECONDS)
        if result.returncode == 1 and b"error:" not in result.stderr:
            return None
        return _checked_output(command, result)

    def top_folder(self) -> Path | None:
        """The nearest folder at or above this one that has a `.git`, or None outside git. It starts no process."""
        return next((each for each in (self.folder, *self.folder.parents) if os.path.exists(each / ".git")), None)

    def commit_named(self, name: str) -> str | None:
        """The hash of the commit that a branch, a tag or `HEAD` names. None if there is no such commit."""
        found = self.lookup("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        return None if found is None else found.strip()

    def is_tracked(self, relative: str) -> bool:
        """Whether git tracks a file below this folder, however its name is cased. False outside git."""
        if self.top_folder() is None:
            return False
        return bool(self.output("ls-files", "-z", "--", f":(icase,literal){relative}"))

    def metadata_folders(self) -> list[Path]:
        """The folders that hold this checkout's index and its exclude file. Empty outside git."""
        if self.top_folder() is None:
            return []
        found = self.output("rev-parse", "--git-path", "index", "--git-path", "info/exclude")
        return [Path(os.path.realpath(self.folder / line)).parent for line in found.splitlines()]

    def governs_folder(self) -> bool:
        """Whether git decides which files count in this folder.

        It does not if an enclosing repository ignores the folder: the user asked for that folder by name.
        """
        top = self.top_folder()
        if top is None:
            return False
        return top == self.folder or not self.ignored(["."])

    def trackable(self, prefix: str, only: Sequence[str]) -> "TrackablePaths":
        """What git tracks or would track below this folder, each with `prefix` in front. `only` narrows the search."""
        pathspecs = [f":(literal){path}" for path in only]
        found = self.output("ls-files", "-zco", "--exclude-standard", "--", *pathspecs, seconds=LONGEST_LISTING_SECONDS)
        return TrackablePaths([prefix + path for path in found.split("\0") if path])

    def ignored(self, names: Sequence[str]) -> set[str]:
        """Those of the names in this folder that git ignores."""
        asked = "\0".join(f"./{name}" for name in names)
        found = self.lookup("check-ignore", "-z", "--stdin", stdin=asked) or ""
        return {name.removeprefix("./") for name in found.split("\0") if name}

    def ignoring_rule(self, name: str) -> tuple[str, int, str] | None:
        """The file, line and text of the rule by which git ignores a name in this folder. None if it does not."""
        found = self.lookup("check-ignore", "-zv", "--stdin", stdin=f"./{name}")
        if not found:
            return None
        file, line, rule, *_ = found.split("\0")
        if rule.startswith("!"):
            return None
        return os.path.join(self.top_folder() or self.folder, file), int(line), rule

    def _run(
        self, command: str, arguments: Sequence[str], stdin: str, seconds: float
    ) -> subprocess.CompletedProcess[bytes]:
        options = [part for override in _CONFIG_OVERRIDES for part in ("-c", override)]
        if command not in _UNFILTERED_COMMANDS:
            options += self._options_disabling_filters()
        if command in _DIFFING_COMMANDS:
            arguments = (*_DIFF_OPTIONS, *arguments)
        environment = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
        try:
            process = subprocess.Popen(
                [_find_git(), "--no-pager", *options, command, *arguments],
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment | _ENVIRONMENT,
            )
        except (OSError, ValueError) as error:
            raise GitError(f"git could not be run in {self.folder}: {getattr(error, 'strerror', error)}") from None
        with process, _TimeLimit(process.pid, seconds) as limit:
            output, errors = process.communicate(os.fsencode(stdin))
        if limit.kill_reason:
            raise GitError(f"git {command} was stopped in {self.folder}: {limit.kill_reason}")
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def _options_disabling_filters(self) -> list[str]:
        """Options that turn off each configured filter. Git has no switch for all of them."""
        keys = self.lookup("config", "-z", "--name-only", "--get-regexp", r"^filter\.") or ""
        options = []
        for key in dict.fromkeys(keys.split("\0")):
            if "=" in key:  # -c would end the key at its first equals sign.
                options.append(f"--config-env={key}=VECTR_GIT_EMPTY")
            elif key:
                options += ["-c", f"{key}="]
        return options


class TrackablePaths:
    """A set of files that git tracks or would track, and of the folders that hold them."""

    def __init__(self, files: list[str]) -> None:
        self._paths: set[str] = set()
        for file in files:
            path = system.comparable_path(file).rstrip("/")
            while path and path not in self._paths:
                self._paths.add(path)
                path = path.rpartition("/")[0]

    def __contains__(self, relative: str) -> bool:
        return system.comparable_path(relative) in self._paths


def _checked_output(command: str, result: subprocess.CompletedProcess[bytes]) -> str:
    if result.returncode:
        message = " ".join(result.stderr.decode(errors="replace").split())[:500]
        raise GitError(f"git {command} failed: {message or f'exit code {result.returncode}'}")
    return os.fsdecode(result.stdout)


def _find_git() -> str:
    """The path of the git program, from the absolute entries of PATH.

    A relative entry, and on Windows the working folder, would find a repository's own `git`.
    """
    for folder in filter(os.path.isabs, os.get_exec_path()):
        program = os.path.join(folder, system.GIT_PROGRAM)
        if os.path.isfile(program) and os.access(program, os.X_OK):
            return program
    raise GitError("git is not on the PATH")


class _TimeLimit:
    """Kills a process that runs too long, or that sleeps without ever waking. `kill_reason` then says which."""

    def __init__(self, pid: int, seconds: float) -> None:
        self.kill_reason = ""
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
        last_counters = None
        while not self._has_ended.wait(LONGEST_IDLE_SECONDS / 8):
            now = time.monotonic()
            counters = self._activity_counters()
            if counters is None or counters != last_counters:
                last_counters = counters
                active_at = now
            if now - active_at > LONGEST_IDLE_SECONDS:
                self.kill_reason = "it waits for something that does not come, such as a pipe in place of a file"
            elif now - started > self._seconds:
                self.kill_reason = f"it took over {self._seconds:g} seconds"
            if self.kill_reason:
                self._kill()
                return

    def _activity_counters(self) -> object:
        """Counters that move whenever the process or a child runs. None while one is busy or waits for the disk."""
        import psutil

        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self._pid)
            tree = [process, *process.children(recursive=True)]
            if not system.REPORTS_SLEEPING_PROCESSES or all(each.status() == psutil.STATUS_SLEEPING for each in tree):
                return [(each.cpu_times(), each.num_ctx_switches()) for each in tree]
        return None

    def _kill(self) -> None:
        import psutil

        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self._pid)
            for each in [*process.children(recursive=True), process]:
                with contextlib.suppress(psutil.Error):
                    each.kill()
