"""Checking a checkout's shared notes against its code, for CI and review. It reads the files, and needs no store."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ...pipeline.errors import VectrError
from ...pipeline.text import decode
from ...pipeline.workspace import Git
from ..anchors import Anchor, AnchorStatus, Checkout, Inspection
from ..notes import Note, SharedFile
from .baselines import checkout_at, ignored_paths
from .copies import CatchUp
from .folder import NotesFolder, Problem


class StaleSharedNote(NamedTuple):
    """A shared note, and what has changed in its code."""

    note: Note
    changes: list[AnchorStatus]

    @property
    def file(self) -> SharedFile:
        assert self.note.shared
        return self.note.shared


@dataclass
class Review:
    """What a check found."""

    # How many active notes there are.
    checked: int
    problems: list[Problem]
    stale: list[StaleSharedNote] = field(default_factory=list)
    # Those that the change is not to blame for.
    stale_before: list[StaleSharedNote] = field(default_factory=list)

    @property
    def has_failed(self) -> bool:
        return bool(self.stale) or not all(problem.is_remark for problem in self.problems)


class FolderReport(NamedTuple):
    """The state of a checkout's shared files, without regard to their code."""

    notes: list[Note]
    problems: list[Problem]
    # The files that do not travel, since git ignores them.
    ignored: list[str]


def examine_folder(checkout: Checkout) -> FolderReport:
    """Read every shared file, and change nothing."""
    notes, problems = CatchUp(checkout, NotesFolder(checkout.repository.root).listing()).read_all()
    paths = [note.shared.path for note in notes if note.shared]
    return FolderReport(notes, problems, sorted(ignored_paths(checkout, paths)))


def review(checkout: Checkout, base: str | None) -> Review:
    """Find the active shared notes that are stale. With a `base`, only those that the work since it made so count."""
    root = checkout.repository.root
    fork = None if base is None else _fork_point(checkout, base)
    notes, problems, ignored = examine_folder(checkout)
    for path in ignored:
        problems.append(Problem(path, "git ignores it; `vectr share` with its note's id repairs that", is_remark=True))
    active = [note for note in notes if note.state == "active"]
    inspection = Inspection(checkout)
    stale = [StaleSharedNote(note, changes) for note in active if (changes := inspection.stale(note.anchors))]
    found = Review(len(active), problems)
    if fork is None or not stale:
        found.stale = stale
        return found

    # A file that is gone may have been followed to another name, before the change or in it.
    paths = [path for each in stale for change in each.changes for path in (change.anchor.path, change.path)]
    paths += [each.file.path for each in stale]
    paths += _renamed_from(Git(root), fork, set(paths))
    with checkout_at(checkout, fork, paths) as past:
        inspection_then = Inspection(past)
        for each in stale:
            stale_then = [status.anchor for status in inspection_then.stale(_anchors_at_fork(checkout, past, each))]
            if new := [change for change in each.changes if change.anchor not in stale_then]:
                found.stale.append(StaleSharedNote(each.note, new))
            else:
                found.stale_before.append(each)
    return found


def _fork_point(checkout: Checkout, base: str) -> str:
    """The commit at which the checkout's history left the base's."""
    if checkout.repository.git_folder is None:
        raise VectrError(f"--base needs a git repository, and {checkout.repository.root} is none.")
    git = Git(checkout.repository.root)
    commit = git.commit_named(base)
    if commit is None:
        raise VectrError(f"Git knows no commit {base[:200]!r}. In a shallow clone, fetch it first.")
    fork = git.lookup("merge-base", commit, "HEAD")
    if fork is None:
        raise VectrError(f"{base} and HEAD have no commit in common. In a shallow clone, fetch more history first.")
    return fork.strip()


def _renamed_from(git: Git, fork: str, paths: set[str]) -> list[str]:
    """The names at the fork of those of these files that have been renamed since."""
    fields = git.output("diff", "-z", "--name-status", "--find-renames", "--diff-filter=R", fork, "--").split("\0")
    return [old for old, new in zip(fields[1::3], fields[2::3], strict=False) if new in paths]


def _anchors_at_fork(checkout: Checkout, past: Checkout, stale: StaleSharedNote) -> list[Anchor]:
    """Those of the note's anchors that it had at the fork too, tied to the same code. The change brought any other."""
    folder_now, folder_then = NotesFolder(checkout.repository.root), NotesFolder(past.repository.root)
    try:
        if decode(folder_then.data(stale.file.path)) == decode(folder_now.data(stale.file.path)):
            return stale.note.anchors
        earlier = folder_then.read(stale.file.path).note
    except (OSError, ValueError):
        return []
    recorded = {(each.name, each.subject) for each in earlier.anchors if each.checked and earlier.state == "active"}
    return [anchor for anchor in stale.note.anchors if (anchor.name, anchor.subject) in recorded]
