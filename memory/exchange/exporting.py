"""Writing MEMORY.md, and keeping it current afterwards."""

import itertools
import os
from pathlib import Path

from ...pipeline.errors import VectrError
from ...pipeline.workspace import MEMORY_EXPORT_MARK, decode, short_hash
from ..notes import Notebook
from .blocks import write_blocks
from .mirror import MirrorError, followed_export

LARGEST_EXPORT_BYTES = 256 * 2**20


def _header(notebook: Notebook, text: str) -> str:
    """Its check tells this memory's own, untouched export from any other."""
    return (
        f"{MEMORY_EXPORT_MARK}. It is rewritten when notes change; change them with `vectr memory edit`. "
        f"Check: {short_hash(notebook.memory.store.folder.name + text)} -->"
    )


def is_own_export(notebook: Notebook, text: str) -> bool:
    """Whether this memory wrote exactly this text."""
    header, _, rest = text.partition("\n\n")
    return header == _header(notebook, rest)


def _exported(notebook: Notebook) -> tuple[str, int]:
    with notebook.reading() as pages:
        notes = pages.find()
    text = write_blocks(notes, with_records=True)
    return f"{_header(notebook, text)}\n\n{text}", len(notes)


def export(notebook: Notebook, target: Path) -> tuple[int, Path | None]:
    """Returns the number of notes, and where an export that someone had changed was set aside."""
    files, aside = notebook.checkout.files, None
    data = files.read_if_present(target, LARGEST_EXPORT_BYTES)
    present = decode(data)
    if present.strip() and not present.lstrip().startswith(MEMORY_EXPORT_MARK):
        raise VectrError(
            f"{target} was not written by `vectr memory export`, so it is left as it is. "
            "Name another file with --path; `vectr memory import` brings this one's notes in."
        )
    text, count = _exported(notebook)
    if present.strip() and not is_own_export(notebook, present):
        aside = next(path for n in itertools.count(1) if not os.path.lexists(path := Path(f"{target}.kept-{n}")))
        files.write(aside, data, 0o600)
    files.write(target, text.encode(), 0o600)
    return count, aside


def refresh_mirror(notebook: Notebook) -> str | None:
    """Only this memory's own untouched export is ever replaced. Returns a warning if it is not that."""
    try:
        target = followed_export(notebook.checkout.workspace.root)
    except MirrorError as error:
        return str(error)
    if target is None or not os.path.exists(target):
        return None
    files = notebook.checkout.files
    try:
        present = decode(files.read(target, LARGEST_EXPORT_BYTES))
        if not is_own_export(notebook, present):
            return (
                f"{target} was changed by someone else, so it no longer follows the notes. Run `vectr memory export`."
            )
        if (text := _exported(notebook)[0]) != present:
            files.write(target, text.encode())
    except OSError as error:
        return f"{target} could not be brought up to date: {error.strerror}."
    return None
