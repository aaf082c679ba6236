"""Merging our entry into an editor's config. Everything else in the file stays as it is."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from ...pipeline.workspace import jsonc
from .known import Editor
from .user_file import UserFile

_SERVER = "vectr"
_LOCAL_URL = re.compile(r"http://(localhost|127\.0\.0\.1):\d+/mcp/?")


def snippet(editor: Editor, url: str) -> str:
    if editor.config.endswith(".toml"):
        return f"[{editor.servers_key}.{_SERVER}]\nurl = {json.dumps(url)}"
    return json.dumps({editor.servers_key: {_SERVER: editor.entry(url)}})


def add_entry(editor: Editor, path: Path, url: str) -> bool:
    """Whether the file changed. Raises ValueError, with the cause, for a file that is best left alone."""
    file = UserFile(path)
    is_toml = editor.config.endswith(".toml")
    try:
        config = tomllib.loads(file.text) if is_toml else jsonc.loads(file.text)
    except ValueError as error:
        raise ValueError(f"it does not parse ({error})") from None
    current = _current_entry(config, editor.servers_key)
    if "command" in current:  # The user runs `vectr mcp-stdio`, which needs no port.
        return False
    if "url" in current and not _LOCAL_URL.fullmatch(str(current["url"])):
        raise ValueError(f"its {_SERVER} entry points somewhere else")
    changes = {key: value for key, value in editor.entry(url).items() if current.get(key) != value}
    if not changes:
        return False
    if is_toml:
        return file.save(_merged_toml(file, editor, url, is_present=bool(current)))
    text = file.text
    for key, value in changes.items():
        text = jsonc.assign(text, [editor.servers_key, _SERVER, key], value)
    return file.save(text)


def _current_entry(config: Any, servers_key: str) -> dict[str, Any]:
    for label, key in (
        ("the top level", servers_key),
        (servers_key, _SERVER),
        (f"its {_SERVER} entry", None),
    ):
        if not isinstance(config, dict):
            raise ValueError(f"{label} is not an object")
        if key is not None:
            config = {} if config.get(key) is None else config[key]
    return config


def _merged_toml(file: UserFile, editor: Editor, url: str, is_present: bool) -> str:
    import tomlkit

    block = ["# vectr-start", *snippet(editor, url).split("\n"), "# vectr-end"]
    appended = file.with_lines(["", *block] if file.text.strip() else block)
    if not is_present and _is_toml(appended):
        return appended
    # The entry is there, or the servers are an inline table that a new section cannot join.
    document: Any = tomlkit.parse(file.text)
    servers = document[editor.servers_key]
    if _SERVER not in servers:
        servers[_SERVER] = tomlkit.inline_table()
    servers[_SERVER]["url"] = url
    return tomlkit.dumps(document)


def _is_toml(text: str) -> bool:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True
