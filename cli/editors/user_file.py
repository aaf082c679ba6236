"""A text file of the user's, which keeps its encoding, line ends and permissions when we add to it."""

import json
import re
from pathlib import Path
from typing import Any

from ...pipeline.workspace import Files, jsonc

_LARGEST_BYTES = 2 * 2**20


class UserFile:
    def __init__(self, files: Files, path: Path) -> None:
        """A missing file is empty. Raises OSError, with the cause, for one that may not be read."""
        self.files = files
        self.path = path
        self.data = data = files.read_if_present(path, _LARGEST_BYTES)
        self._encoding = json.detect_encoding(data)
        # Bytes that are not UTF-8 pass through as they are.
        self.text = data.decode(self._encoding, "surrogateescape")
        self.newline = "\r\n" if "\r\n" in self.text else "\n"

    def parsed(self) -> Any:
        """Raises ValueError, with the cause, for a file that is best left alone."""
        import tomllib

        try:
            return tomllib.loads(self.text) if self.path.suffix == ".toml" else jsonc.loads(self.text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"it does not parse ({error})") from None

    def with_lines(self, lines: list[str]) -> str:
        """The text with these lines added at the end."""
        unfinished = lines and self.text and not self.text.endswith("\n")
        return self.text + (self.newline if unfinished else "") + "".join(line + self.newline for line in lines)

    def save(self, text: str) -> bool:
        """Whether that changed anything."""
        if text == self.text:
            return False
        self.files.write(self.path, text.encode(self._encoding, "surrogateescape"))
        return True

    def save_rest(self, text: str, bare: str = "") -> bool:
        """After our part was taken out. The file goes if that leaves nothing, or only what is `bare`."""
        if (
            text != self.text
            and re.sub(r"\s", "", text) in ("", re.sub(r"\s", "", bare))
            and not self.path.is_symlink()
        ):
            self.files.remove(self.path)
            return True
        return self.save(text)


def value_at(config: Any, keys: list[str], kind: type) -> Any:
    """What lies under the keys, or an empty one of its kind. Raises ValueError where something else is in the way."""
    for depth, key in enumerate(keys):
        if not isinstance(config, dict):
            raise ValueError(f"{'.'.join(keys[:depth]) or 'the top level'} is not an object")
        if (config := config.get(key)) is None:
            return kind()
    if not isinstance(config, kind):
        raise ValueError(f"{'.'.join(keys)} is not {'a list' if kind is list else 'an object'}")
    return config
