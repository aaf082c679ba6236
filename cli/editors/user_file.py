"""A text file of the user's, which keeps its encoding, line ends and permissions when we add to it."""

import json
from pathlib import Path

from ...pipeline.workspace.state import write_atomically


class UserFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        data = path.read_bytes() if path.exists() else b""
        self._encoding = json.detect_encoding(data)
        # Bytes that are not UTF-8 pass through as they are.
        self.text = data.decode(self._encoding, "surrogateescape")

    def with_lines(self, lines: list[str]) -> str:
        """The text with these lines added at the end."""
        newline = "\r\n" if "\r\n" in self.text else "\n"
        unfinished = lines and self.text and not self.text.endswith("\n")
        return self.text + (newline if unfinished else "") + "".join(line + newline for line in lines)

    def save(self, text: str) -> bool:
        """Whether that changed anything."""
        if text == self.text:
            return False
        self._path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._path, text.encode(self._encoding, "surrogateescape"))
        return True
