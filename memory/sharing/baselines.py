"""What a shared note's code was like when the note last held, worked out so that every clone agrees."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from ...pipeline.errors import VectrError
from ...pipeline.workspace import Git, GitError, Skip, Workspace, skip_by_name
from ..anchors import Anchor, Checkout, digest_of, paths_in
from ..location import Repository
from .note_format import NoteFile, is_inside

_LARGEST_FILE_BYTES = 16 * 2**20
_MOST_MENTIONS = 100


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


def is_secret(path: str) -> bool:
    """Whether even a hash of this file must not be published, since a short secret can be guessed from it."""
    return skip_by_name(path) is Skip.SECRET


def complete_anchors(checkout: Checkout, parsed: NoteFile) -> bool:
    """Give a hand-written note the fingerprints that its file lacks.

    They are those of the commit that last changed the file. If it has changed since, or git cannot tell, they are
    those of the code as it is now, and True is returned: they are to be taken again once it is committed.
    """
    note = parsed.note
    assert note.shared
    mentioned = paths_in(note.content)[:_MOST_MENTIONS] if parsed.infers_anchors else []
    mentioned = [path for path in mentioned if is_inside(os.path.normpath(path).replace(os.sep, "/"))]
    unrecorded = [anchor.path for anchor in note.anchors if not anchor.checked]
    if not (mentioned or unrecorded):
        return False
    if checkout.repository.git_folder:
        with contextlib.suppress(GitError, OSError):
            if found := _last_commit(Git(checkout.repository.root), note.shared.path):
                commit, committed_at = found
                with checkout_at(checkout, commit, [*unrecorded, *mentioned]) as past:
                    note.anchors = _fingerprinted(past, note.anchors, mentioned, committed_at)
                return False
    note.anchors = _fingerprinted(checkout, note.anchors, mentioned, None)
    return True


def _fingerprinted(checkout: Checkout, anchors: list[Anchor], mentioned: list[str], at: float | None) -> list[Anchor]:
    def taken(anchor: Anchor) -> Anchor:
        with contextlib.suppress(VectrError):  # An ambiguous symbol is shown as one that did not exist.
            anchor = with_any_line_ends(checkout, checkout.fingerprint(anchor))
        return replace(anchor, checked=at) if at else anchor

    anchors = [anchor if anchor.checked else taken(anchor) for anchor in anchors]
    named = " ".join(path for path in mentioned if not is_secret(path))
    return anchors + [
        taken(Anchor(each.path, origin="mentioned")) for each in checkout.implied_anchors(named, (), anchors)
    ]


def _last_commit(git: Git, path: str) -> tuple[str, float] | None:
    """The commit that last changed a file, and its time. None if the file is not as HEAD has it."""
    pathspec = f":(literal){path}"
    if git.commit_named("HEAD") is None:
        return None
    found = git.output("rev-list", "-1", "--timestamp", "HEAD", "--", pathspec).split()
    if not found or not git.output("ls-tree", "HEAD", "--", pathspec):
        return None
    if git.output("diff", "--numstat", "--ignore-cr-at-eol", "HEAD", "--", pathspec).partition("\t.")[0] not in (
        "",
        "0\t0",
    ):
        return None
    return found[1], float(found[0])


@contextlib.contextmanager
def checkout_at(checkout: Checkout, commit: str, paths: Iterable[str]) -> Iterator[Checkout]:
    """A temporary checkout that has only these files and folders, as a commit had them. Raises GitError."""
    git = Git(checkout.repository.root)
    wanted = {path for path in paths if is_inside(path)}
    with tempfile.TemporaryDirectory(prefix="vectr-commit-") as name:
        root = Path(name).resolve()
        past = Checkout(Repository(root, is_standalone=True), Workspace([root]))
        for path in sorted(wanted):
            entry = git.output("ls-tree", "-lz", commit, "--", f":(literal){path}").partition("\t")[0].split()
            if not entry or ".git" in path.lower().split("/"):
                continue
            mode, kind, blob, size = entry
            if kind != "blob":
                (root / path).mkdir(parents=True, exist_ok=True)
            elif mode.startswith("100") and int(size) <= _LARGEST_FILE_BYTES:
                past.files.write(root / path, os.fsencode(git.output("cat-file", "blob", blob)))
            else:  # A link or a huge file is taken to have been what it is now.
                with contextlib.suppress(OSError):
                    past.files.write(root / path, checkout.files.read(checkout.absolute(path), _LARGEST_FILE_BYTES))
        yield past
