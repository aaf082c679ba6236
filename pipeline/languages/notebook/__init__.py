"""Jupyter notebooks, as `cells_as_text` lays them out. Their code is in their kernel's language, by default Python."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from ...text import CELL_MARK
from ..blanking import Span, between, only
from ..language import Language
from ..python import LANGUAGE as PYTHON
from ..registry import language_named

_PROSE_CELLS = ("markdown", "raw")
_CODE_CELL = re.compile(rb"^# %% cell \d+ \((?!markdown|raw)([\w#+]+)\)$", re.MULTILINE)
# A magic or a shell command, whose result may be assigned; or a request for help.
_NOT_CODE = re.compile(rb"[ \t]*+(?:(?:[\w, ]++= *+)?(?:%%?[A-Za-z]|![^=])|\?|[\w.]++\?\??$)")
# Any other cell magic makes its cell something else than code, as `%%bash` does.
_CODE_MAGICS = (b"%%time", b"%%capture", b"%%prun", b"%%debug")


def _cells(lines: list[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        if line and (mark := CELL_MARK.fullmatch(line)):
            yield number, mark[1]


def _code_lines(source: bytes, has_magics: bool) -> list[Span]:
    spans = []
    start = 0
    is_code_cell = is_continued = False
    for line in source.split(b"\n"):
        if line.startswith(b"# %% ") and (mark := CELL_MARK.fullmatch(line.decode(errors="replace"))):
            is_code_cell = mark[2] not in _PROSE_CELLS
            is_continued = False
        elif line.startswith(b"%%"):
            is_code_cell = is_code_cell and line.startswith(_CODE_MAGICS)
        elif is_continued or (_NOT_CODE.match(line) if has_magics else line.startswith(b"%")):
            is_continued = line.endswith(b"\\")
        elif is_code_cell and line:
            spans.append((start, min(start + len(line) + 1, len(source))))
        start += len(line) + 1
    return spans


def _dialect(source: bytes) -> Language:
    cell = _CODE_CELL.search(source)
    return _notebook_in(PYTHON if cell is None or cell[1] == b"code" else language_named(cell[1].decode()))


@cache
def _notebook_in(kernel: Language | None) -> Language:
    """The declaration of notebooks in one language. Those in an unknown one are not parsed."""
    kernel = kernel or Language(name="notebook")
    has_magics = kernel is PYTHON
    return replace(
        kernel,
        name="notebook",
        suffixes=("ipynb",),
        other_names=("jupyter",),
        stems=(),
        shared_suffixes=(),
        grammar=kernel.grammar or kernel.name,
        family_of=kernel.family,
        outline=None,
        parsed_text=lambda source: kernel.parsed_text(bytes(only(source, _code_lines(source, has_magics)))),
        text_spans=lambda source: between(_code_lines(source, has_magics), len(source)),
        dialect=_dialect,
        headings=_cells,
        # Nothing can import a notebook.
        is_file_private=lambda _: True,
        test_paths=None,
        entry_files=(),
        manifest="",
        manifest_commands=None,
    )


LANGUAGE = _notebook_in(PYTHON)
