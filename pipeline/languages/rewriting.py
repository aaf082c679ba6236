"""The tools of a `parsed_text` hook, which rewrites what would mislead a grammar and keeps every offset and line."""

import re
from collections.abc import Container

_TO_SPACES = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))
_BRACKET = re.compile(rb"[(\[{)\]}]")
# By whether a line may end before the `(`. Backwards, a call begins with a literal, which `re` finds far sooner.
_CALL_BACKWARDS = {
    False: re.compile(rb"\([ \t]*+([\w$\x80-\xff]++)"),
    True: re.compile(rb"\(\s*+([\w$\x80-\xff]++)"),
}
_BRACE = re.compile(rb"[{}]")


def spaces(text: bytes | bytearray) -> bytes:
    """As many spaces as the text has bytes, with its line breaks."""
    return bytes(text.translate(_TO_SPACES))


def without_literals(source: bytes, literals: re.Pattern[bytes], spans: list[tuple[int, int]] | None = None) -> bytes:
    """The source, with each comment and string blanked. A string leaves one `"`, to show that a value is there.

    Their starts and ends are added to `spans`.
    """

    def hide(match: re.Match[bytes]) -> bytes:
        if spans is not None:
            spans.append(match.span())
        literal = match[0]
        blank = literal.translate(_TO_SPACES)
        return blank if literal.startswith(b"/") else b'"' + blank[1:]

    return literals.sub(hide, source)


def names_before_parentheses(
    code: bytes, offset: int, keywords: Container[bytes], across_lines: bool = False
) -> list[tuple[int, int]]:
    """The start and end of each name that `(` follows, in code that begins at `offset` of its file."""
    end = offset + len(code)
    found = _CALL_BACKWARDS[across_lines].finditer(code[::-1])
    return [(end - call.end(), end - call.start(1)) for call in found if call[1][::-1] not in keywords]


class Rewrite:
    """A source that is being rewritten."""

    def __init__(self, source: bytes, code: bytes) -> None:
        self.text = bytearray(source)
        # The same without comments and strings, to search in.
        self.code = bytearray(code)

    def blank(self, start: int, end: int) -> None:
        """Hide a range from the grammar."""
        self.write(start, spaces(self.text[start:end]))

    def write(self, start: int, new: bytes) -> None:
        """Write over as many bytes as `new` has. They must hold no line break that it lacks."""
        self.text[start : start + len(new)] = self.code[start : start + len(new)] = new


class Brackets:
    """Pairs the brackets of code that has no comments or strings, and reads none twice."""

    def __init__(self, code: bytes, only_braces: bool = False) -> None:
        self._code = code
        self._bracket = _BRACE if only_braces else _BRACKET
        self._closers: dict[int, int | None] = {}

    def closer(self, opener: int) -> int | None:
        """Where the bracket at this offset is closed. Ask in the file's order."""
        if opener not in self._closers:
            still_open = []
            for bracket in self._bracket.finditer(self._code, opener):
                if bracket[0] in b"([{":
                    still_open.append(bracket.start())
                    continue
                self._closers[still_open.pop()] = bracket.start()
                if not still_open:
                    break
            self._closers.update(dict.fromkeys(still_open))
        return self._closers[opener]
