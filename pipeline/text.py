"""Plain text: decoding a file into the lines that an editor shows, and small helpers for displaying text."""

import json
import logging
import re
import unicodedata

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)

# The line that `cells_as_text` puts before each cell of a notebook.
CELL_MARK = re.compile(r"# %% (cell \d+) \(([\w#+]+)\)")
# Stands where text has been left out.
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
CUT_MARK = "…"
_MAX_LINE_CHARS = 2_000
_SOURCE_KEY = re.compile(r'^\s*"source"\s*:')
# Marks on Latin and Greek letters. In other scripts a mark makes another letter, as in й and が.
_ACCENTS = re.compile(r"(?<=[A-Za-z\u0391-\u03c9])[\u0300-\u036f]++")
_PLAIN_LETTERS = str.maketrans(
    dict(zip("øØłŁđĐðÐħĦı", "oOlLdDdDhHi", strict=True)) | {"ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe"}
)


def decode(data: bytes) -> str:
    """Decode bytes in whatever encoding they have, and make every line end in LF alone."""
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup or ""
    if "\r" in text:
        return text.replace("\r\n", "\n").replace("\r", "\n")
    return text


def split_lines(text: str) -> list[str]:
    """The lines of decoded text. Unlike `str.splitlines`, it ends no line at a form feed or U+2028."""
    return text.removesuffix("\n").split("\n") if text else []


def without_accents(text: str) -> str:
    """The text as it is typed on a plain keyboard: `Cafe` for `Café`, and `fi` for the ligature.

    Memory stores terms that were made with this, so raise its analyzer's version if you change it.
    """
    decomposed = unicodedata.normalize("NFKD", text).translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


def cells_as_text(text: str) -> str:
    """A Jupyter notebook as the source of its cells, without outputs. Any other text comes back unchanged.

    Cells keep the line numbers that they have in the file, as Jupyter saves it. The lines between them are blank.
    A cell's mark gives its type, or for code in another language than Python, that language.
    """
    source_lines = (number for number, line in enumerate(text.split("\n")) if _SOURCE_KEY.match(line))
    lines: list[str] = []
    try:
        notebook = json.loads(text)
        kinds = {"code": _kernel_language(notebook) or "code"}
        for number, cell in enumerate(notebook["cells"], 1):
            padding = next(source_lines, 0) - len(lines)
            lines += [""] * padding
            lines.append(f"# %% cell {number} ({kinds.get(cell['cell_type'], cell['cell_type'])})")
            source = "".join(cell["source"]).replace("\r", "").removesuffix("\n")
            lines += source.split("\n")
    except (ValueError, KeyError, TypeError, RecursionError):
        return text
    # JSON can spell a lone surrogate, which UTF-8 cannot store.
    return "\n".join(lines).encode(errors="replace").decode() + "\n"


def _kernel_language(notebook: object) -> str:
    """The language that a notebook states, unless it is Python."""
    match notebook:
        case {"metadata": {"kernelspec": {"language": str(name)}}} | {
            "metadata": {"language_info": {"name": str(name)}}
        }:
            word = re.match(r"[a-z#+]*", name.lower())
            return word[0] if word and "python" not in word[0] else ""
    return ""


def printable(name: str) -> str:
    """A file name as valid Unicode, whatever bytes it holds."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def without_colours(text: str) -> str:
    """A program's output without its terminal's escape codes."""
    return _COLOURS.sub("", text)


def clip_line(line: str, longest: int = _MAX_LINE_CHARS) -> str:
    """Cut a long line to `longest` characters, and say how much is hidden."""
    hidden = len(line) - longest
    if hidden <= 0:
        return line
    return f"{line[:longest]}… [{hidden:,} more characters on this line of the file]"


def numbered(number: int, line: str, separator: str = ":") -> str:
    """A line of code after its number. Its indentation stays."""
    return f"{number}{separator} {line}" if line else f"{number}{separator}"


def counted(number: int, noun: str) -> str:
    """A number with its noun, as in "1 file" or "1,200 files"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
