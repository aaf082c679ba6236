"""One working copy of a repository: the names of its files, and which of them have changed lately."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from ...pipeline.errors import VectrError
from ...pipeline.workspace import Files, GitError, Workspace, commit_named, git_output
from ..clock import is_future
from ..location import Repository
from .content import Content, Published, content_at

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
        self.files = Files(repository.root, *workspace.roots)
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

    def content(self, absolute: str) -> Content | None:
        """None for what is missing or lies outside. An imported note's anchor may name any path."""
        return None if self.relative(absolute) is None else content_at(self.files, absolute)

    def resolve(self, typed: str) -> str:
        """The real path that a user or a model means: absolute, or from the workspace or the repository's root."""
        typed = typed.strip().strip("`\"'").removeprefix("file://").replace("\\", "/")
        if not typed or not typed.isprintable() or len(typed) > 1_000:
            raise AnchorError(f"{typed[:80]!r} is not a path.")
        readings = [typed] if os.path.isabs(typed) else [self.workspace.absolute(typed), self.absolute(typed)]
        return os.path.realpath(next(filter(os.path.exists, readings), readings[0]))

    def touched_since(self, moment: float) -> dict[str, bool]:
        """Files that may have changed since then, each with whether it may be new."""
        started, moment = time.monotonic(), _believed(moment)
        valid_until, since, listed = self._slow_list
        if started < valid_until and since <= moment:
            return listed
        try:
            has_history = self.repository.git_folder and commit_named(self.repository.root, "HEAD")
            listed = self._touched_in_git(moment) if has_history else self._all_files()
        except GitError:
            listed = self._all_files()
        if (took := time.monotonic() - started) > _QUICK_SECONDS:
            self._slow_list = started + _REUSE * took, moment, listed
        return listed

    def _touched_in_git(self, moment: float) -> dict[str, bool]:
        root, listing = self.repository.root, ("--name-status", "--no-renames", "-z")
        untracked = git_output(root, "ls-files", "-zo", "--exclude-standard")
        touched = dict.fromkeys(filter(None, untracked.split("\0")), True)
        since = f"--since={max(0, int(moment - _SLACK_SECONDS))} +0000"
        for command in (("diff-index", *listing, "HEAD", "--"), ("log", "--format=", "-n5000", since, *listing)):
            fields = git_output(root, *command).split("\0")
            for status, path in zip(fields[::2], fields[1::2], strict=False):
                touched[path] = touched.get(path, False) or status.strip() == "A"
        return touched

    def _all_files(self) -> dict[str, bool]:
        from ...pipeline.workspace import Listing

        return dict.fromkeys(Listing(Workspace([self.repository.root])).files, True)

    def first_seen_after(self, path: str, moment: float) -> bool:
        """False for a file that is known to have been at this path already."""
        if not self.repository.git_folder:
            return True
        root, before = self.repository.root, f"--before={int(_believed(moment)) - 1} +0000"
        try:
            commit = git_output(root, "rev-list", "-1", before, "HEAD", "--").strip()
            return not commit or not git_output(root, "ls-tree", commit, "--", f":(literal){path}")
        except GitError:  # It is not known, then.
            return True


def _believed(moment: float) -> float:
    """A time from a clock that was ahead stands for one that is safely in the past."""
    return time.time() - _SLACK_SECONDS if is_future(moment) else moment
