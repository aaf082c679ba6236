"""What a shared note's code was like when the note last held, worked out so that every clone agrees."""

import contextlib
import os
import posixpath
import tempfile
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...pipeline.errors import VectrError
from ...pipeline.languages import language_of
from ...pipeline.text import decode
from ...pipeline.workspace import Git, GitError, Workspace
from ..anchors import Anchor, Checkout, bare_symbol, digest_of, paths_in
from ..location import SHARED_NOTES, Repository
from .note_format import NoteFile, is_inside, is_secret

if TYPE_CHECKING:
    from ...pipeline.parsing import Definition

_LARGEST_FILE_BYTES = 16 * 2**20
_MOST_MENTIONS = 100
_PATHS_AT_ONCE = 100
# A bare symbol is looked for in the files that have its word, unless there are more.
_MOST_SEARCHED_FILES = 200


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

    @staticmethod
    def are_lacking(parsed: NoteFile) -> bool:
        """Whether `complete` has anything to do for this file."""
        return bool(_mentioned_paths(parsed)) or not all(anchor.checked for anchor in parsed.note.anchors)

    def complete(self, parsed: NoteFile) -> bool:
        """Fingerprint the code as it was in the commit that last changed the note's file.

        If the file has changed since, or git cannot tell, the code as it is now is used. True is then returned: the
        fingerprints are to be taken again once the file is committed.
        """
        note = parsed.note
        assert note.shared
        if not self.are_lacking(parsed):
            return False
        mentioned = _mentioned_paths(parsed)
        if note.shared.path in self._committed:
            with contextlib.suppress(GitError, OSError, ValueError):
                last = self._git.output("rev-list", "-1", "--timestamp", "HEAD", "--", f":(literal){note.shared.path}")
                committed_at, commit = last.split()
                anchors = self._resolved_anchors(parsed, commit)
                unrecorded = [anchor.path for anchor in anchors if not anchor.checked]
                with checkout_at(self._checkout, commit, [*unrecorded, *mentioned]) as past:
                    note.anchors = _fingerprinted(past, anchors, mentioned, float(committed_at))
                return False
        note.anchors = _fingerprinted(self._checkout, self._resolved_anchors(parsed, None), mentioned, None)
        return True

    def _resolved_anchors(self, parsed: NoteFile, commit: str | None) -> list[Anchor]:
        """The note's anchors, with links followed and with each bare symbol's file. An ambiguous one gets a remark."""
        anchors = []
        for anchor in parsed.note.anchors:
            try:
                anchors.append(anchor if anchor.checked else self._resolved(anchor, commit))
            except (VectrError, OSError) as error:
                parsed.remark = str(error).rstrip(".")
                anchors.append(anchor)
        return list(dict.fromkeys(anchors))

    def _resolved(self, anchor: Anchor, commit: str | None) -> Anchor:
        checkout = self._checkout
        absolute = checkout.absolute(anchor.path)
        if os.path.lexists(absolute):
            real = checkout.relative(os.path.realpath(absolute))
            return replace(anchor, path=real) if real and is_inside(real) else anchor
        name = bare_symbol(anchor.name)
        if name is None or (commit and any(_tree_entries(self._git, commit, [anchor.path]))):
            return anchor
        if checkout.repository.git_folder is None:
            return checkout.parse_anchor(anchor.name)
        # Git finds the few files to parse, in the same commit for every clone.
        where = [commit, "--"] if commit else ["--untracked", "--"]
        found = self._git.lookup("grep", "-lzwIF", "-e", name.rpartition(".")[2], *where) or ""
        paths = [path.removeprefix(f"{commit}:") for path in found.split("\0")]
        paths = [path for path in paths if language_of(path, "").is_parsed and not path.startswith(f"{SHARED_NOTES}/")]
        if len(paths) > _MOST_SEARCHED_FILES:
            raise VectrError(f"{name} is in too many files to look for. Name its file, as in path::{name}.")
        with checkout_at(checkout, commit, paths) as searched:
            resolved = searched.parse_anchor(anchor.name)
        return resolved if resolved.path in paths else anchor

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


def _mentioned_paths(parsed: NoteFile) -> list[str]:
    """The paths in the note's text that are still to be made anchors."""
    named = paths_in(parsed.note.content)[:_MOST_MENTIONS] if parsed.infers_anchors else []
    return [path for path in map(posixpath.normpath, named) if is_inside(path) and not is_secret(path)]


def _fingerprinted(checkout: Checkout, anchors: list[Anchor], mentioned: list[str], at: float | None) -> list[Anchor]:
    def taken(anchor: Anchor) -> Anchor:
        with contextlib.suppress(VectrError):  # An ambiguous symbol is shown as one that did not exist.
            anchor = with_any_line_ends(checkout, checkout.fingerprint(anchor))
        return replace(anchor, checked=at) if at else anchor

    anchors = [anchor if anchor.checked else taken(anchor) for anchor in anchors]
    implied = checkout.implied_anchors(" ".join(mentioned), (), anchors)
    return anchors + [taken(Anchor(each.path, origin="mentioned")) for each in implied]


@contextlib.contextmanager
def checkout_at(checkout: Checkout, commit: str | None, paths: Iterable[str]) -> Iterator[Checkout]:
    """A temporary checkout that has only these files and folders, as a commit had them. Raises GitError.

    With no commit they are as they are now. So is a link, a huge file, and a file in a submodule.
    """
    git = Git(checkout.repository.root)
    # A commit's tree can hold any name at all.
    wanted = {path for path in paths if is_inside(path) and ".git" not in path.lower().split("/")}
    as_now = {path for path in wanted if commit is None or _is_in_submodule(checkout, path)}
    folders = []
    blobs = {}
    for path, mode, blob, size in _tree_entries(git, commit, sorted(wanted - as_now)) if commit else ():
        if not size.isdigit():
            folders.append(path)
        elif mode.startswith("100") and int(size) <= _LARGEST_FILE_BYTES:
            blobs[path] = blob
        else:
            as_now.add(path)

    def known_definitions(absolute: str, text: str) -> "list[Definition] | None":
        """A file that has not changed is parsed once for all notes, or not at all if the index has it."""
        content = checkout.content(checkout.absolute(past.relative(absolute) or ""))
        return checkout.definitions(content) if content and decode(content.data()) == text else None

    with tempfile.TemporaryDirectory(prefix="vectr-commit-") as name:
        root = Path(name).resolve()
        past = Checkout(Repository(root, is_standalone=True), Workspace([root]), known_definitions)
        for path in [*folders, *(each for each in as_now if os.path.isdir(checkout.absolute(each)))]:
            (root / path).mkdir(parents=True, exist_ok=True)
        for path, blob in blobs.items():
            past.files.write(root / path, os.fsencode(git.output("cat-file", "blob", blob)))
        for path in as_now:
            with contextlib.suppress(OSError):
                past.files.write(root / path, checkout.files.read(checkout.absolute(path), _LARGEST_FILE_BYTES))
        yield past


def _tree_entries(git: Git, commit: str, paths: list[str]) -> Iterator[tuple[str, str, str, str]]:
    """The path, mode, hash and size of those of the paths that the commit has. A folder's size is `-`."""
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        batch = paths[start : start + _PATHS_AT_ONCE]
        for entry in git.output("ls-tree", "-ltz", commit, "--", *(f":(literal){path}" for path in batch)).split("\0"):
            described, _, path = entry.partition("\t")
            if path in batch:
                mode, _, blob, size = described.split()
                yield path, mode, blob, size


def _is_in_submodule(checkout: Checkout, path: str) -> bool:
    folders = PurePosixPath(path).parents[:-1]
    return any(os.path.lexists(checkout.absolute(f"{folder}/.git")) for folder in folders)
