"""Which files may be ingested, and reading them."""

import os
from collections.abc import Sequence
from pathlib import Path

from ...pipeline.errors import VectrError
from ...pipeline.languages import is_docs
from ...pipeline.text import cells_as_text
from ...pipeline.workspace import (
    Files,
    Listing,
    Skip,
    Workspace,
    check_not_withheld,
    listed_name,
    read_unless_withheld,
    skip_by_name,
)
from .chunking import Section
from .formats import UnreadableError, html_sections, markdown_sections, pdf_sections, plain_sections
from .settings import KnowledgeSettings

_SECTIONS_BY_SUFFIX = {
    **dict.fromkeys((".md", ".mdx", ".markdown"), markdown_sections),
    **dict.fromkeys((".html", ".htm", ".xhtml"), html_sections),
}
_MAX_PDF_BYTES = 128 * 2**20
# The index's reasons for skipping a file that hold here too.
_SKIPPED = (
    Skip.SYMLINK,
    Skip.SPECIAL_FILE,
    Skip.BAD_NAME,
    Skip.UNREADABLE,
    Skip.DEPENDENCIES,
    Skip.WORKTREE,
    Skip.SECRET,
)


class FileAccess:
    """The files that a caller may have ingested: those in some folders or, with None, any.

    Only the user's own commands may read any.
    """

    def __init__(self, folders: Sequence[Path] | None) -> None:
        self._is_unrestricted = folders is None
        self._folders = [_real(folder) for folder in folders or []]

    def find(self, typed: str) -> Path:
        """The real path of the existing, allowed file or folder that a caller has named."""
        allowed = [path for path in self.candidates(typed) if self._allows(path)]
        shown = listed_name(typed[:300])
        if not allowed:  # Said whether or not it exists, so that nothing is learned about other folders.
            folders = ", ".join(map(str, self._folders)) or "none so far"
            raise VectrError(
                f"{shown} is outside the folders that may be read ({folders}). The user can add its folder to "
                f"{KnowledgeSettings.allowed_folders.variable}, or run `vectr knowledge ingest` on it."
            )
        for path in allowed:
            if os.path.exists(path):
                return path
        raise VectrError(f"{shown} does not exist.")

    def candidates(self, typed: str) -> list[Path]:
        """The real paths that a typed path may stand for, likeliest first. They need not exist, or be allowed."""
        if "\0" in typed:
            return []
        bases = list(self._folders)
        if not bases or self._allows(_real(Path())):
            bases.insert(0, Path())
        return [_real(base / os.path.expanduser(typed)) for base in bases]

    def read(self, path: Path) -> list[Section]:
        """The sections of the file at a real path. Raises UnreadableError."""
        is_pdf = path.suffix.lower() == ".pdf"
        if listed_name(str(path)) != str(path):
            raise UnreadableError(Skip.BAD_NAME.explanation)
        if not is_pdf and skip_by_name(path.name) is Skip.BINARY:
            raise UnreadableError(Skip.BINARY.explanation)
        # From the outermost folder, so that every .vectrignore above the file counts.
        folder = self._outermost_folder(path)
        files = Files(folder) if folder else Files()
        try:
            return _read_pdf(files, path) if is_pdf else _read_text(files, path)
        except OSError as error:
            raise UnreadableError(error.strerror) from None

    def _allows(self, path: Path) -> bool:
        return self._is_unrestricted or self._outermost_folder(path) is not None

    def _outermost_folder(self, path: Path) -> Path | None:
        return min((folder for folder in self._folders if path.is_relative_to(folder)), default=None)


def list_folder(folder: Path) -> dict[Path, str | None]:
    """A folder's files under the index's ignore rules, each with the reason to skip it, or None for a document."""
    found: dict[Path, str | None] = {}
    for name, listed in sorted(Listing(Workspace([folder])).files.items()):
        path = folder / name
        if listed.verdict in _SKIPPED:
            found[path] = Skip(listed.verdict).explanation
        elif is_docs(name) or path.suffix.lower() in (*_SECTIONS_BY_SUFFIX, ".pdf"):
            found[path] = None
        else:
            found[path] = "not named as text, Markdown, HTML or PDF"
    return found


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _read_pdf(files: Files, path: Path) -> list[Section]:
    check_not_withheld(files, path)
    with files.open(path, _MAX_PDF_BYTES) as file:
        return pdf_sections(file)


def _read_text(files: Files, path: Path) -> list[Section]:
    text = read_unless_withheld(files, path)
    if "\0" in text:
        raise UnreadableError(Skip.BINARY.explanation)
    if path.suffix == ".ipynb":
        text = cells_as_text(text)
    sections_of = _SECTIONS_BY_SUFFIX.get(path.suffix.lower(), plain_sections)
    return sections_of(text)
