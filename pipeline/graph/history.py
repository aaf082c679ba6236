"""Which files git shows changing together."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ..workspace import Git, GitError

MAX_COMMITS = 1_000
# A wider commit, such as a reformatting, ties no two files together.
_MAX_FILES_IN_COMMIT = 30
_LONGEST_SECONDS = 2
# Neither a merge nor a first commit is one change.
_LOG = ("log", f"-{MAX_COMMITS}", "--min-parents=1", "--max-parents=1", "--no-renames", "--no-color", "--relative")


class History:
    """The files of the latest commits. Paths are those of the index."""

    def __init__(self, commits: Iterable[list[str]] = ()) -> None:
        self._commits: dict[str, list[list[str]]] = defaultdict(list)
        for paths in commits:
            if len(paths) <= _MAX_FILES_IN_COMMIT:
                for path in paths:
                    self._commits[path].append(paths)

    def changed_with(self, path: str) -> Counter[str]:
        """How many of this file's commits changed each file, itself included."""
        return Counter(other for paths in self._commits.get(path, ()) for other in paths)


def history_of(root: Path, prefix: str) -> History:
    """The history of one of the workspace's roots. It is only a hint, so it is empty where git fails."""
    git = Git(root)
    try:
        head = git.top_folder() and git.commit_named("HEAD")
    except GitError:
        head = None
    return _history_at(root, prefix, head) if head else History()


@lru_cache(maxsize=8)
def _history_at(root: Path, prefix: str, head: str) -> History:
    try:
        # No path is a slash, so one can mark the start of a commit.
        log = Git(root).output(*_LOG, "--name-only", "-z", "--format=tformat:/", head, "--", seconds=_LONGEST_SECONDS)
    except GitError:
        return History()
    commits = (commit.removeprefix("\n").split("\0") for commit in log.split("/\0"))
    return History([prefix + path for path in paths if path] for paths in commits)
