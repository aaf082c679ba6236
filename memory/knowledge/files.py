"""Which files may be ingested, and reading them."""

import os
from collections.abc import Sequence
from pathlib import Path

from ...pipeline.errors import VectrError
from ...pipeline.workspace import (
    EXPLANATIONS,
    Files,
    Listing,
    Skip,
    Workspace,
    cells_as_text,
    check_not_withheld,
    is_docs,
    listed_name,
    read_unless_withheld,
    skip_by_name,
)
from . import formats
from .chunking import Section
from .formats import UnreadableError
from .settings import allowed_folders

NO_DOCUMENT = "not named as text, Markdown, HTML or PDF"
_READERS = {
    **dict.fromkeys((".md", ".mdx", ".markdown"), formats.markdown_sections),
    **dict.fromkeys((".html", ".htm", ".xhtml"), formats.html_sections),
}
_LARGEST_PDF_BYTES = 128 * 2**20
_UNOPENED = (Skip.SYMLINK, Skip.SPECIAL_FILE, Skip.BAD_NAME, Skip.UNREADABLE, Skip.DEPENDENCIES)


class Reach:
    """The files that a caller may have read: those in some folders or, for the user's own commands, any."""

    def __init__(self, folders: Sequence[Path] | None) -> None:
        self.folders = None if folders is None else [Path(os.path.realpath(each)) for each in folders]

    def meanings(self, typed: str) -> list[Path]:
        """The real paths that it may stand for, likeliest first."""
        if "\0" in typed:
            return []
        bases = list(self.folders or [])
        if self.folders is None or self._folder_around(Path(os.path.realpath("."))):
            bases.insert(0, Path())
        return [Path(os.path.realpath(base / os.path.expanduser(typed))) for base in bases or [Path()]]

    def find(self, typed: str) -> Path:
        within = [path for path in self.meanings(typed) if self.folders is None or self._folder_around(path)]
        shown = listed_name(typed[:300])
        if not within:  # Said whether or not it exists, so that nothing is learned about other folders.
            allowed = ", ".join(map(str, self.folders or [])) or "none so far"
            raise VectrError(
                f"{shown} is outside the folders that may be read ({allowed}). The user can add its folder to "
                f"{allowed_folders.variable}, or run `vectr knowledge ingest` on it."
            )
        if found := next(filter(os.path.exists, within), None):
            return found
        raise VectrError(f"{shown} does not exist.")

    def read(self, path: Path) -> list[Section]:
        """`path` is a real one."""
        is_pdf = path.suffix.lower() == ".pdf"
        if listed_name(str(path)) != str(path):
            raise UnreadableError(EXPLANATIONS[Skip.BAD_NAME])
        if not is_pdf and skip_by_name(path.name) is Skip.BINARY:
            raise UnreadableError(EXPLANATIONS[Skip.BINARY])
        # The outermost folder, so that every .vectrignore above the file counts.
        files = Files(folder) if (folder := self._folder_around(path)) else Files()
        try:
            return _read_pdf(files, path) if is_pdf else _read_text(files, path)
        except OSError as error:
            raise UnreadableError(error.strerror) from None

    def _folder_around(self, path: Path) -> Path | None:
        return min(filter(path.is_relative_to, self.folders or []), default=None)


def documents_in(folder: Path) -> dict[Path, str | None]:
    """Its files under the index's ignore rules, each with the reason to pass over it, if any."""
    found = {}
    for name, listed in sorted(Listing(Workspace([folder])).files.items()):
        path = folder / name
        if listed.verdict in (*_UNOPENED, Skip.SECRET):
            found[path] = EXPLANATIONS[Skip(listed.verdict)]
        else:
            found[path] = None if is_docs(name) or path.suffix.lower() in (*_READERS, ".pdf") else NO_DOCUMENT
    return found


def _read_pdf(files: Files, path: Path) -> list[Section]:
    check_not_withheld(files, path)
    with files.open(path, _LARGEST_PDF_BYTES) as file:
        return formats.pdf_sections(file)


def _read_text(files: Files, path: Path) -> list[Section]:
    if "\0" in (text := read_unless_withheld(files, path)):
        raise UnreadableError(EXPLANATIONS[Skip.BINARY])
    text = cells_as_text(text) if path.suffix == ".ipynb" else text
    return _READERS.get(path.suffix.lower(), formats.plain_sections)(text)
