"""One working copy of a repository: the names of its files, and which of them have changed lately."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from ...pipeline.errors import VectrError
from ...pipeline.workspace.git import run_git
from ...pipeline.workspace.roots import Workspace
from ..location import Repository
from .content import Published

# A commit may be older than the day on which it was pulled.
_SLACK_SECONDS = 30 * 86_400
# Where listing is slow, as in a monorepo, a list serves for this many times as long as it took.
_QUICK_SECONDS, _REUSE = 0.15, 20


class AnchorError(VectrError):
    code = "invalid_anchor"


class Checkout:
    def __init__(
        self,
        repository: Repository,
        workspace: Workspace,
        published: Published = lambda path, text: None,
        defining: Callable[[str], list[str]] = lambda symbol: [],
    ) -> None:
        """`published` and `defining` ask the index, where there is one. The latter gives absolute paths."""
        self.repository = repository
        self.workspace = workspace
        self.published = published
        self.defining = defining
        self._inside = os.path.join(repository.root, "")
        self._slow_list: tuple[float, float, dict[str, bool]] = (0, 0, {})

    def absolute(self, path: str) -> str:
        return os.path.normpath(self._inside + path)

    def relative(self, absolute: str) -> str | None:
        """None outside the repository and the workspace's other roots."""
        if absolute.startswith(self._inside):
            return absolute[len(self._inside) :].replace(os.sep, "/")
        if self.workspace.index_path(absolute) is None:
            return None
        return Path(os.path.relpath(absolute, self.repository.root)).as_posix()

    def resolve(self, typed: str) -> str:
        """The real path that a user or a model means: absolute, or from the workspace or the repository's root."""
        typed = typed.strip().strip("`\"'").removeprefix("file://").replace("\\", "/")
        if not typed or not typed.isprintable() or len(typed) > 1_000:
            raise AnchorError(f"{typed[:80]!r} is not a path.")
        readings = [typed] if os.path.isabs(typed) else [self.workspace.absolute(typed), self.absolute(typed)]
        return os.path.realpath(next(filter(os.path.exists, readings), readings[0]))

    def touched_since(self, moment: float) -> dict[str, bool]:
        """Files that may have changed since then, each with whether it may be new."""
        started = time.monotonic()
        valid_until, since, listed = self._slow_list
        if started < valid_until and since <= moment:
            return listed
        listed = self._touched_in_git(moment) if self.repository.git_folder else self._all_files()
        if (took := time.monotonic() - started) > _QUICK_SECONDS:
            self._slow_list = started + _REUSE * took, moment, listed
        return listed

    def _touched_in_git(self, moment: float) -> dict[str, bool]:
        root, listing = self.repository.root, ("--name-status", "--no-renames", "-z")
        untracked = run_git(root, "ls-files", "-zo", "--exclude-standard") or ""
        touched = dict.fromkeys(filter(None, untracked.split("\0")), True)
        since = f"--since={max(0, int(moment - _SLACK_SECONDS))} +0000"
        for command in (("diff-index", *listing, "HEAD"), ("log", "--format=", "-n5000", since, *listing)):
            output = run_git(root, *command)
            if output is None and command[0] != "log":  # There is no commit yet.
                return self._all_files()
            fields = (output or "").split("\0")
            for status, path in zip(fields[::2], fields[1::2], strict=False):
                touched[path] = touched.get(path, False) or status.strip() == "A"
        return touched

    def _all_files(self) -> dict[str, bool]:
        from ...pipeline.workspace.listing import Listing

        return dict.fromkeys(Listing(Workspace([self.repository.root])).files, True)

    def first_seen_after(self, path: str, moment: float) -> bool:
        """False for a file that is known to have been at this path already."""
        root = self.repository.root
        if self.repository.git_folder:
            commit = (run_git(root, "rev-list", "-1", f"--before={int(moment) - 1} +0000", "HEAD") or "").strip()
            return not commit or run_git(root, "cat-file", "-e", f"{commit}:{path}") is None
        return True
