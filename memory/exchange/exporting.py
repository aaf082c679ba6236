"""Writing MEMORY.md, and keeping it current afterwards."""

import itertools
from pathlib import Path

from ...pipeline.errors import VectrError
from ...pipeline.workspace.skips import MEMORY_EXPORT_MARK
from ...pipeline.workspace.state import short_hash, write_atomically
from ...pipeline.workspace.text import decode
from ..notes.notebook import Notebook
from .blocks import write_blocks
from .mirror import mirror_path, start_mirroring


def _header(notebook: Notebook, text: str) -> str:
    """Its check tells this memory's own, untouched export from any other."""
    return (
        f"{MEMORY_EXPORT_MARK}. It is rewritten when notes change; change them with `vectr memory edit`. "
        f"Check: {short_hash(notebook.memory.store.folder.name + text)} -->"
    )


def _is_untouched(notebook: Notebook, text: str) -> bool:
    header, _, rest = text.partition("\n\n")
    return header == _header(notebook, rest)


def _exported(notebook: Notebook) -> tuple[str, int]:
    with notebook.reading() as pages:
        notes = pages.find()
    text = write_blocks(notes, with_records=True)
    return f"{_header(notebook, text)}\n\n{text}", len(notes)


def export(notebook: Notebook, target: Path) -> tuple[int, Path | None]:
    """Returns the number of notes, and where an export that someone had changed was set aside."""
    if target.exists() and not target.is_file():
        raise VectrError(f"{target} is not a file. Name one with --path.")
    present, aside = decode(target.read_bytes()) if target.exists() else "", None
    if present.strip() and not present.lstrip().startswith(MEMORY_EXPORT_MARK):
        raise VectrError(
            f"{target} was not written by `vectr memory export`, so it is left as it is. "
            "Name another file with --path; `vectr memory import` brings this one's notes in."
        )
    text, count = _exported(notebook)
    if present.strip() and not _is_untouched(notebook, present):
        aside = next(path for n in itertools.count(1) if not (path := Path(f"{target}.kept-{n}")).exists())
        write_atomically(aside, target.read_bytes(), 0o600)
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, text.encode(), 0o600)
    start_mirroring(notebook.checkout.workspace.root, target)
    return count, aside


def refresh_mirror(notebook: Notebook) -> str | None:
    """Only this memory's own untouched export is ever replaced. Returns a warning if it is not that."""
    target = mirror_path(notebook.checkout.workspace.root)
    if target is None or not target.is_file():
        return None
    try:
        present = decode(target.read_bytes())
        if not _is_untouched(notebook, present):
            return (
                f"{target} was changed by someone else, so it no longer follows the notes. Run `vectr memory export`."
            )
        if (text := _exported(notebook)[0]) != present:
            write_atomically(target, text.encode())
    except OSError as error:
        return f"{target} could not be brought up to date: {error.strerror}."
    return None
