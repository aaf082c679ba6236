"""The tools of a `parsed_text` hook, which rewrites what would mislead a grammar and keeps every offset and line."""

import re

_TO_SPACES = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))
_BRACKET = re.compile(rb"[(\[{]|([)\]}])")


def spaces(text: bytes | bytearray) -> bytes:
    """As many spaces as the text has bytes, with its line breaks."""
    return bytes(text.translate(_TO_SPACES))


def without_literals(source: bytes, literals: re.Pattern[bytes]) -> bytes:
    """The source, with each comment and string blanked. A string leaves one `"`, to show that a value is there."""
    return literals.sub(_hide_literal, source)


def _hide_literal(match: re.Match[bytes]) -> bytes:
    blank = match[0].translate(_TO_SPACES)
    return blank if match[0].startswith(b"/") else b'"' + blank[1:]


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

    def __init__(self, code: bytes) -> None:
        self._code = code
        self._closers: dict[int, int | None] = {}

    def closer(self, opener: int) -> int | None:
        """Where the bracket at this offset is closed. Ask in the file's order."""
        if opener not in self._closers:
            still_open = []
            for bracket in _BRACKET.finditer(self._code, opener):
                if not bracket[1]:
                    still_open.append(bracket.start())
                    continue
                self._closers[still_open.pop()] = bracket.start()
                if not still_open:
                    break
            self._closers.update(dict.fromkeys(still_open))
        return self._closers[opener]
