"""Our entry among an editor's MCP servers. Everything else in the file stays as it is."""

import contextlib
import json
import re
import tomllib
from typing import Any, NamedTuple

from ...pipeline.workspace import jsonc
from .known import KEY_INPUT, KEY_VARIABLE, Editor
from .user_file import UserFile, value_at

_SERVER = "vectr"
_LOCAL_URL = re.compile(r"http://(localhost|127\.0\.0\.1):\d+/mcp/?")
_YAML_URL = re.compile(r"""^[ \t]*url: *["']?([^\s"']+)""", re.MULTILINE)
_YAML_HEAD = "name: vectr\nversion: 1.0.0\nschema: v1\n"
_TOML_MARKERS = ("# vectr-start", "# vectr-end")


class Server(NamedTuple):
    url: str
    needs_key: bool = False
    label: str = ""
    # The user has named it, so it replaces an entry that points elsewhere.
    is_chosen: bool = False


def is_local_url(url: str) -> bool:
    """Such an entry is taken for ours, and follows the port."""
    return bool(_LOCAL_URL.fullmatch(url))


def _entry(editor: Editor, server: Server) -> dict[str, Any]:
    entry: dict[str, Any] = editor.entry(server.url)
    headers = {"X-Vectr-Client": server.label} if server.label else {}
    if editor.name == "codex":
        entry |= {"bearer_token_env_var": KEY_VARIABLE} if server.needs_key else {}
        return entry | ({"http_headers": headers} if headers else {})
    headers |= {"Authorization": f"Bearer {editor.key_reference}"} if server.needs_key else {}
    return entry | ({"headers": headers} if headers else {})


def snippet(editor: Editor, server: Server) -> str:
    entry = _entry(editor, server)
    if editor.config.endswith(".toml"):
        # TOML has no escapes for half a character.
        lines = (
            f"{key} = {json.dumps(value, separators=(', ', ' = '), ensure_ascii=False)}" for key, value in entry.items()
        )
        return "\n".join([f"[{editor.servers_key}.{_SERVER}]", *lines])
    if editor.config.endswith(".yaml"):
        entry |= {"requestOptions": {"headers": entry.pop("headers")}} if "headers" in entry else {}
        fields = "".join(f"    {key}: {json.dumps(value)}\n" for key, value in entry.items())
        return f"{_YAML_HEAD}mcpServers:\n  - name: {_SERVER}\n{fields}"
    return json.dumps({editor.servers_key: {_SERVER: entry}})


def current_entry(editor: Editor, file: UserFile) -> dict[str, Any]:
    if editor.config.endswith(".yaml"):
        return {"url": found[1]} if (found := _YAML_URL.search(file.text)) else {}
    return value_at(file.parsed(), [editor.servers_key, _SERVER], dict)


def add_entry(editor: Editor, file: UserFile, server: Server) -> bool:
    """Whether the file changed. Raises ValueError, with the cause, for a file that is best left alone."""
    current = current_entry(editor, file)
    if "command" in current:  # The user runs `vectr mcp-stdio`, which needs no port.
        return False
    url = str(current.get(editor.url_key, server.url))
    if url != server.url and not (server.is_chosen or is_local_url(url)):
        raise ValueError(f"its {_SERVER} entry points somewhere else")
    if editor.config.endswith(".yaml"):
        if file.text.strip() and not current:
            raise ValueError("it names no url")
        is_plain = not current or file.text == snippet(editor, Server(url))
        return file.save(snippet(editor, server) if is_plain else file.text.replace(url, server.url))
    changes = _changes(current, _entry(editor, server))
    if editor.config.endswith(".toml"):
        return bool(changes) and file.save(_merged_toml(file, editor, server, changes if current else None))
    text = file.text
    for keys, value in changes:
        text = jsonc.assign(text, [editor.servers_key, _SERVER, *keys], value)
    if KEY_INPUT in text and _key_input(text) is None:
        prompt = {"type": "promptString", "id": KEY_INPUT, "description": "Vectr's API key", "password": True}
        text = jsonc.assign(text, ["inputs", len(value_at(file.parsed(), ["inputs"], list))], prompt)
    return file.save(text)


def _changes(current: dict[str, Any], wanted: dict[str, Any]) -> list[tuple[list[str], Any]]:
    changes = []
    for key, value in wanted.items():
        if isinstance(value, dict) and isinstance(present := current.get(key), dict):
            has_own_key = not {"authorization", "x-api-key"}.isdisjoint(map(str.lower, present))
            inner = {name: each for name, each in value.items() if not (has_own_key and name == "Authorization")}
            changes += [([key, *keys], each) for keys, each in _changes(present, inner)]
        elif current.get(key) != value:
            changes.append(([key], value))
    return changes


def _key_input(text: str) -> int | None:
    inputs = enumerate(value_at(jsonc.loads(text), ["inputs"], list))
    return next((position for position, each in inputs if isinstance(each, dict) and each.get("id") == KEY_INPUT), None)


def _merged_toml(file: UserFile, editor: Editor, server: Server, changes: list[tuple[list[str], Any]] | None) -> str:
    import tomlkit

    if changes is None:
        block = [_TOML_MARKERS[0], *snippet(editor, server).split("\n"), _TOML_MARKERS[1]]
        with contextlib.suppress(tomllib.TOMLDecodeError):
            tomllib.loads(appended := file.with_lines(["", *block] if file.text.strip() else block))
            return appended
    # The entry is there, or the servers are an inline table that a new section cannot join.
    document: Any = tomlkit.parse(file.text)
    for keys, value in changes or [([], _entry(editor, server))]:
        table, *way, last = document, editor.servers_key, _SERVER, *keys
        for key in way:
            table = table[key]
        if isinstance(value, dict):
            (inline := tomlkit.inline_table()).update(value)
            value = inline
        table[last] = value
    return tomlkit.dumps(document)


def remove_entry(editor: Editor, file: UserFile, our_urls: set[str]) -> bool:
    """An entry that runs a command, or points at another machine or workspace, is the user's own."""
    url = str(current_entry(editor, file).get(editor.url_key))
    if url not in our_urls and (editor.is_per_user or not is_local_url(url)):
        return False
    if editor.config.endswith(".yaml"):
        return file.text.startswith(_YAML_HEAD) and file.text.count("- name:") == 1 and file.save_rest("")
    if editor.config.endswith(".toml"):
        return file.save_rest(_toml_without_entry(file, editor))
    text = jsonc.remove(file.text, [editor.servers_key, _SERVER])
    if KEY_INPUT in text and (position := _key_input(text)) is not None:
        text = jsonc.remove(text, ["inputs", position])
    return file.save_rest(text, "{}")


def _toml_without_entry(file: UserFile, editor: Editor) -> str:
    import tomlkit

    text = re.sub(rf"(?m)(?:^\r?\n)?^{_TOML_MARKERS[0]}\s*?\n|^{_TOML_MARKERS[1]}[ \t\r]*\n?", "", file.text)
    # Line by line, since tomlkit would take the comments that follow our table with it.
    own_lines = r"(?:\s*+(?:url|bearer_token_env_var|http_headers) *=.*\n?)*+"
    by_lines = re.sub(
        rf"(?m)^\[{editor.servers_key}\.{_SERVER}\][^\S\n]*\n{own_lines}(?=(?:\s|#.*)*+(?:\[|\Z))", "", text
    )
    if _SERVER not in tomllib.loads(by_lines).get(editor.servers_key, {}):
        return by_lines
    document: Any = tomlkit.parse(text)
    del document[editor.servers_key][_SERVER]
    return tomlkit.dumps(document)
