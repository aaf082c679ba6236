"""What a shared note's code was like when the note last held, worked out so that every clone agrees."""

import contextlib
import os
import posixpath
import tempfile
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from ...pipeline.errors import VectrError
from ...pipeline.workspace import Git, GitError, Workspace
from ..anchors import Anchor, Checkout, digest_of, paths_in
from ..location import SHARED_NOTES, Repository
from .note_format import NoteFile, is_inside, is_secret

_LARGEST_FILE_BYTES = 16 * 2**20
_MOST_MENTIONS = 100
_PATHS_AT_ONCE = 100


def with_any_line_ends(checkout: Checkout, anchor: Anchor) -> Anchor:
    """The anchor, made to hold for its file with LF and with CRLF too, since git converts those for each clone."""
    if anchor.symbol or anchor.file is None:  # A symbol's fingerprint leaves line ends out.
        return anchor
    try:
        data = checkout.files.read(checkout.absolute(anchor.path), _LARGEST_FILE_BYTES)
    except OSError:
        return anchor
    held = (*anchor.also_held, anchor.file.digest)
    with_lf = data.replace(b"\r\n", b"\n")
    digests = [digest_of(with_lf), digest_of(with_lf.replace(b"\n", b"\r\n"))]
    if set(held).isdisjoint([digest_of(data), *digests]):  # It is stale, and stays so.
        return anchor
    others = (each for each in dict.fromkeys([*anchor.also_held, *digests]) if each != anchor.file.digest)
    return replace(anchor, also_held=tuple(others))


def ignored_paths(checkout: Checkout, paths: Iterable[str]) -> set[str]:
    """Those of the paths that git ignores, and that no other clone has."""
    inside = [path for path in paths if is_inside(path)]
    if inside and checkout.repository.git_folder:
        with contextlib.suppress(GitError):  # As for a path in a submodule.
            return Git(checkout.repository.root).ignored(inside)
    return set()


def portable_anchors(checkout: Checkout, anchors: list[Anchor]) -> list[Anchor]:
    """The anchors as every clone can check them. An inferred one to a file that is not for git is dropped."""
    inferred = [anchor.path for anchor in anchors if anchor.origin != "declared"]
    local = ignored_paths(checkout, inferred) | {path for path in inferred if is_secret(path) or not is_inside(path)}
    kept = (anchor for anchor in anchors if anchor.origin == "declared" or anchor.path not in local)
    return [with_any_line_ends(checkout, anchor) for anchor in kept]


class Baselines:
    """Gives hand-written notes the fingerprints that their files lack. Make one for each look at the folder."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._git = Git(checkout.repository.root)

    def complete(self, parsed: NoteFile) -> bool:
        """Fingerprint the code as it was in the commit that last changed the note's file.

        If the file has changed since, or git cannot tell, the code as it is now is used. True is then returned: the
        fingerprints are to be taken again once the file is committed.
        """
        note = parsed.note
        assert note.shared
        named = map(posixpath.normpath, paths_in(note.content)[:_MOST_MENTIONS] if parsed.infers_anchors else [])
        mentioned = [path for path in named if is_inside(path) and not is_secret(path)]
        unrecorded = [anchor.path for anchor in note.anchors if not anchor.checked]
        if not (mentioned or unrecorded):
            return False
        if note.shared.path in self._committed:
            with contextlib.suppress(GitError, OSError, ValueError):
                last = self._git.output("rev-list", "-1", "--timestamp", "HEAD", "--", f":(literal){note.shared.path}")
                committed_at, commit = last.split()
                with checkout_at(self._checkout, commit, [*unrecorded, *mentioned]) as past:
                    note.anchors = _fingerprinted(past, note.anchors, mentioned, float(committed_at))
                return False
        note.anchors = _fingerprinted(self._checkout, note.anchors, mentioned, None)
        return True

    @cached_property
    def _committed(self) -> set[str]:
        """The notes' files that are as HEAD has them, line ends aside."""
        if self._checkout.repository.git_folder is None:
            return set()
        try:
            committed = self._git.output("ls-tree", "-rz", "--name-only", "HEAD", "--", SHARED_NOTES).split("\0")
            options = ("-z", "--numstat", "--no-renames", "--ignore-cr-at-eol")
            counts = self._git.output("diff", *options, "HEAD", "--", SHARED_NOTES).split("\0")
        except GitError:  # As before the first commit.
            return set()
        changed = {line.split("\t", 2)[-1] for line in counts if not line.startswith("0\t0\t")}
        return set(committed) - changed


def _fingerprinted(checkout: Checkout, anchors: list[Anchor], mentioned: list[str], at: float | None) -> list[Anchor]:
    def taken(anchor: Anchor) -> Anchor:
        with contextlib.suppress(VectrError):  # An ambiguous symbol is shown as one that did not exist.
            anchor = with_any_line_ends(checkout, checkout.fingerprint(anchor))
        return replace(anchor, checked=at) if at else anchor

    anchors = [anchor if anchor.checked else taken(anchor) for anchor in anchors]
    implied = checkout.implied_anchors(" ".join(mentioned), (), anchors)
    return anchors + [taken(Anchor(each.path, origin="mentioned")) for each in implied]


@contextlib.contextmanager
def checkout_at(checkout: Checkout, commit: str, paths: Iterable[str]) -> Iterator[Checkout]:
    """A temporary checkout that has only these files and folders, as a commit had them. Raises GitError."""
    git = Git(checkout.repository.root)
    wanted = sorted({path for path in paths if is_inside(path)})
    entries = []
    for start in range(0, len(wanted), _PATHS_AT_ONCE):
        pathspecs = [f":(literal){path}" for path in wanted[start : start + _PATHS_AT_ONCE]]
        entries += git.output("ls-tree", "-ltz", commit, "--", *pathspecs).split("\0")
    with tempfile.TemporaryDirectory(prefix="vectr-commit-") as name:
        root = Path(name).resolve()
        past = Checkout(Repository(root, is_standalone=True), Workspace([root]))
        for entry in entries:
            described, _, path = entry.partition("\t")
            # A commit's tree can hold any name at all.
            if path not in wanted or ".git" in path.lower().split("/"):
                continue
            mode, kind, blob, size = described.split()
            if kind != "blob":
                (root / path).mkdir(parents=True, exist_ok=True)
            elif mode.startswith("100") and size.isdigit() and int(size) <= _LARGEST_FILE_BYTES:
                past.files.write(root / path, os.fsencode(git.output("cat-file", "blob", blob)))
            else:  # A link or a huge file is taken to have been what it is now.
                with contextlib.suppress(OSError):
                    past.files.write(root / path, checkout.files.read(checkout.absolute(path), _LARGEST_FILE_BYTES))
        yield past
