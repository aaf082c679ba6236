"""A text file of the user's, which keeps its encoding, line ends and permissions when we add to it."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from ...pipeline import jsonc
from ...pipeline.workspace import Files, RefusedFileError, Skip

_LARGEST_BYTES = 2 * 2**20


class UserFile:
    """A file's text as it was when read, and the means to save another in its place."""

    def __init__(self, files: Files, path: Path, largest_bytes: int = _LARGEST_BYTES) -> None:
        """Read the file. A missing one is empty. Raises OSError, with the cause, for one that may not be read."""
        self.files = files
        self.path = path
        self.data = files.read_if_present(path, largest_bytes)
        self._encoding = json.detect_encoding(self.data)
        try:
            # Bytes that are not UTF-8 pass through as they are.
            self.text = self.data.decode(self._encoding, "surrogateescape")
        except UnicodeDecodeError as error:
            cause = f"it starts as {error.encoding.upper()} text, but is cut short or damaged"
            raise RefusedFileError(path, Skip.BINARY, cause) from None
        self.newline = "\r\n" if "\r\n" in self.text else "\n"

    def parse(self) -> Any:
        """The text as TOML, or as JSON with comments. Raises ValueError, with the cause, if it is neither."""
        try:
            return tomllib.loads(self.text) if self.path.suffix == ".toml" else jsonc.loads(self.text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"it does not parse ({error})") from None

    def join(self, lines: list[str]) -> str:
        """The lines as text, each with this file's line end."""
        return "".join(line + self.newline for line in lines)

    def with_lines(self, lines: list[str]) -> str:
        """The text with these lines added at the end."""
        if lines and self.text and not self.text.endswith("\n"):
            return self.text + self.newline + self.join(lines)
        return self.text + self.join(lines)

    def save(self, text: str) -> bool:
        """Write the text, and return whether that changed the file."""
        if text == self.text:
            return False
        self.files.write(self.path, text.encode(self._encoding, "surrogateescape"))
        return True

    def save_or_delete(self, text: str, skeleton: str = "") -> bool:
        """Like `save`, but delete the file if the change leaves nothing, or only the skeleton that we would create."""
        is_empty = _without_spaces(text) in ("", _without_spaces(skeleton))
        if text != self.text and is_empty and not self.path.is_symlink():
            self.files.remove(self.path)
            return True
        return self.save(text)


def _without_spaces(text: str) -> str:
    return re.sub(r"\s", "", text)


def value_at(config: Any, keys: list[str], kind: type) -> Any:
    """The list or dict under the keys, or an empty one. Raises ValueError if something else is in the way."""
    for depth, key in enumerate(keys):
        if not isinstance(config, dict):
            raise ValueError(f"{'.'.join(keys[:depth]) or 'the top level'} is not an object")
        config = config.get(key)
        if config is None:
            return kind()
    if not isinstance(config, kind):
        raise ValueError(f"{'.'.join(keys)} is not {'a list' if kind is list else 'an object'}")
    return config


def as_list(value: Any) -> list[Any]:
    """The value if it is a list, and else an empty one."""
    return value if isinstance(value, list) else []
