"""Vectr's entry in an editor's list of MCP servers, in JSON, TOML or YAML."""

import contextlib
import json
import re
import tomllib
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple

from ...api.editors import KEY_VARIABLE, McpConfig
from ...pipeline import jsonc
from ...pipeline.workspace import Files
from ...workers import HOST
from .user_file import UserFile, value_at

_SERVER = "vectr"
_LOCAL_URL = re.compile(r"http://(localhost|127\.0\.0\.1):\d+/mcp/?")
_YAML_URL = re.compile(r"""^[ \t]*url: *["']?([^\s"']+)""", re.MULTILINE)
_YAML_HEAD = "name: vectr\nversion: 1.0.0\nschema: v1\n"
_TOML_START, _TOML_END = "# vectr-start", "# vectr-end"

# The keys that lead to a value within our entry, and its new value.
_Assignment = tuple[list[str], Any]


class McpServer(NamedTuple):
    """The Vectr that editors are to reach."""

    url: str
    needs_key: bool = False
    # The user's name, for a team's instance.
    label: str = ""
    # The user has named this server, so it replaces an entry that points elsewhere.
    is_chosen: bool = False


def mcp_url(port: int, host: str = HOST) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/mcp"


def is_local_url(url: str) -> bool:
    """Whether the URL is a loopback one. An entry with such a URL is taken for ours, and follows the port."""
    return bool(_LOCAL_URL.fullmatch(url))


class ServerList(ABC):
    """An editor's list of MCP servers. Methods raise ValueError, with the cause, for a file best left alone."""

    def __init__(self, config: McpConfig, files: Files, path: Path) -> None:
        self.path = path
        self._config = config
        self._files = files

    @staticmethod
    def of(config: McpConfig, files: Files, root: Path) -> "ServerList":
        """The editor's list for this workspace root. Nothing is read yet."""
        path = config.path(root)
        kind = {".toml": _TomlServers, ".yaml": _YamlServers}.get(path.suffix, _JsonServers)
        # A per-user config is no part of the workspace, so its links are followed.
        return kind(config, Files() if config.is_per_user else files, path)

    def entry(self) -> dict[str, Any]:
        """Vectr's entry as it is now. Empty if there is none."""
        return self._entry_in(self._read())

    def add(self, server: McpServer) -> bool:
        """Add the entry or bring it up to date, and return whether the file changed."""
        file = self._read()
        current = self._entry_in(file)
        if "command" in current:  # The user runs `vectr mcp-stdio`, which needs no port.
            return False
        url = str(current.get(self._config.url_key, server.url))
        if url != server.url and not (server.is_chosen or is_local_url(url)):
            raise ValueError(f"its {_SERVER} entry points somewhere else")
        return file.save(self._with_entry(file, current, server))

    def remove(self, our_urls: set[str]) -> bool:
        """Remove the entry, and return whether the file changed.

        One that runs a command, or points at another machine or workspace, is the user's own and stays.
        """
        file = self._read()
        url = str(self._entry_in(file).get(self._config.url_key))
        is_ours = url in our_urls or (is_local_url(url) and not self._config.is_per_user)
        return is_ours and self._remove_entry(file)

    def sends_key(self, entry: dict[str, Any]) -> bool:
        """Whether the entry may send an API key."""
        return self._config.headers_key in entry or self._config.key_variable_key in entry

    @abstractmethod
    def snippet(self, server: McpServer) -> str:
        """The entry as text that a user can paste."""

    @abstractmethod
    def _with_entry(self, file: UserFile, current: dict[str, Any], server: McpServer) -> str: ...

    @abstractmethod
    def _remove_entry(self, file: UserFile) -> bool: ...

    def _read(self) -> UserFile:
        return UserFile(self._files, self.path)

    def _entry_in(self, file: UserFile) -> dict[str, Any]:
        return value_at(file.parse(), [self._config.servers_key, _SERVER], dict)

    def _wanted(self, server: McpServer) -> dict[str, Any]:
        config = self._config
        entry: dict[str, Any] = {"type": config.transport} if config.transport else {}
        entry[config.url_key] = server.url
        headers = {"X-Vectr-Client": server.label} if server.label else {}
        if server.needs_key and config.key_variable_key:
            entry[config.key_variable_key] = KEY_VARIABLE
        elif server.needs_key:
            headers["Authorization"] = f"Bearer {config.key_reference}"
        if headers:
            entry[config.headers_key] = headers
        return entry


def _assignments(current: dict[str, Any], wanted: dict[str, Any]) -> list[_Assignment]:
    """What gives the current entry the wanted values. Its other keys stay, and so does an API key of the user's."""
    found = []
    for key, value in wanted.items():
        present = current.get(key)
        if isinstance(value, dict) and isinstance(present, dict):
            if any(name.lower() in ("authorization", "x-api-key") for name in present):
                value = {name: each for name, each in value.items() if name != "Authorization"}
            found += [([key, *keys], each) for keys, each in _assignments(present, value)]
        elif present != value:
            found.append(([key], value))
    return found


class _JsonServers(ServerList):
    def snippet(self, server: McpServer) -> str:
        return json.dumps({self._config.servers_key: {_SERVER: self._wanted(server)}})

    def _with_entry(self, file: UserFile, current: dict[str, Any], server: McpServer) -> str:
        text = file.text
        for keys, value in _assignments(current, self._wanted(server)):
            text = jsonc.assign(text, [self._config.servers_key, _SERVER, *keys], value)
        if self._refers_to_input(text) and self._input_position(text) is None:
            count = len(value_at(file.parse(), ["inputs"], list))
            text = jsonc.assign(text, ["inputs", count], self._config.key_input)
        return text

    def _remove_entry(self, file: UserFile) -> bool:
        text = jsonc.remove(file.text, [self._config.servers_key, _SERVER])
        if self._refers_to_input(text) and (position := self._input_position(text)) is not None:
            text = jsonc.remove(text, ["inputs", position])
        return file.save_or_delete(text, "{}")

    def _refers_to_input(self, text: str) -> bool:
        return self._config.key_input is not None and self._config.key_input["id"] in text

    def _input_position(self, text: str) -> int | None:
        """Where the input that asks for the API key stands among the file's inputs."""
        assert self._config.key_input
        for position, each in enumerate(value_at(jsonc.loads(text), ["inputs"], list)):
            if isinstance(each, dict) and each.get("id") == self._config.key_input["id"]:
                return position
        return None


class _TomlServers(ServerList):
    def snippet(self, server: McpServer) -> str:
        lines = [f"[{self._config.servers_key}.{_SERVER}]"]
        for key, value in self._wanted(server).items():
            # TOML has no escapes for half a character.
            lines.append(f"{key} = {json.dumps(value, separators=(', ', ' = '), ensure_ascii=False)}")
        return "\n".join(lines)

    def _with_entry(self, file: UserFile, current: dict[str, Any], server: McpServer) -> str:
        if current:
            return self._assign(file.text, _assignments(current, self._wanted(server)))
        block = [_TOML_START, *self.snippet(server).split("\n"), _TOML_END]
        appended = file.with_lines(["", *block] if file.text.strip() else block)
        with contextlib.suppress(tomllib.TOMLDecodeError):
            tomllib.loads(appended)
            return appended
        # The servers are an inline table, which a new section cannot join.
        return self._assign(file.text, [([], self._wanted(server))])

    def _assign(self, text: str, assignments: list[_Assignment]) -> str:
        if not assignments:
            return text
        import tomlkit  # It is slow to load, and seldom needed.

        document: Any = tomlkit.parse(text)
        for keys, value in assignments:
            *parents, last = [self._config.servers_key, _SERVER, *keys]
            table = document
            for key in parents:
                table = table[key]
            if isinstance(value, dict):
                inline = tomlkit.inline_table()
                inline.update(value)
                value = inline
            table[last] = value
        return tomlkit.dumps(document)

    def _remove_entry(self, file: UserFile) -> bool:
        servers_key = self._config.servers_key
        text = re.sub(rf"(?m)(?:^\r?\n)?^{_TOML_START}\s*?\n|^{_TOML_END}[ \t\r]*\n?", "", file.text)
        # Line by line first, since tomlkit would take the comments that follow our table with it.
        own_lines = r"(?:\s*+(?:url|bearer_token_env_var|http_headers) *=.*\n?)*+"
        by_lines = re.sub(
            rf"(?m)^\[{re.escape(servers_key)}\.{_SERVER}\][^\S\n]*\n{own_lines}(?=(?:\s|#.*)*+(?:\[|\Z))", "", text
        )
        if _SERVER not in tomllib.loads(by_lines).get(servers_key, {}):
            return file.save_or_delete(by_lines)
        import tomlkit

        document: Any = tomlkit.parse(text)
        del document[servers_key][_SERVER]
        return file.save_or_delete(tomlkit.dumps(document))


class _YamlServers(ServerList):
    """A file that holds only our entry, in Continue's schema. It is not parsed: only its URL is read and replaced."""

    def snippet(self, server: McpServer) -> str:
        entry = self._wanted(server)
        if headers := entry.pop(self._config.headers_key, None):
            entry["requestOptions"] = {self._config.headers_key: headers}
        fields = "".join(f"    {key}: {json.dumps(value)}\n" for key, value in entry.items())
        return f"{_YAML_HEAD}{self._config.servers_key}:\n  - name: {_SERVER}\n{fields}"

    def sends_key(self, entry: dict[str, Any]) -> bool:
        return True

    def _entry_in(self, file: UserFile) -> dict[str, Any]:
        found = _YAML_URL.search(file.text)
        return {"url": found[1]} if found else {}

    def _with_entry(self, file: UserFile, current: dict[str, Any], server: McpServer) -> str:
        if file.text.strip() and not current:
            raise ValueError("it names no url")
        if not current or file.text == self.snippet(McpServer(current["url"])):
            return self.snippet(server)
        return file.text.replace(current["url"], server.url)

    def _remove_entry(self, file: UserFile) -> bool:
        is_only_ours = file.text.startswith(_YAML_HEAD) and file.text.count("- name:") == 1
        return is_only_ours and file.save_or_delete("")
