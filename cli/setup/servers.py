"""Vectr's entry in an editor's list of MCP servers, in JSON, TOML or YAML."""

import contextlib
import json
import re
import tomllib
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple

from ...api.editors import FOLDER_VARIABLE, KEY_VARIABLE, McpConfig
from ...pipeline import jsonc
from ...pipeline.workspace import Files
from ...workers import HOST
from .user_file import UserFile, value_at

_SERVER = "vectr"
_LOCAL_URL = re.compile(r"http://(localhost|127\.0\.0\.1):\d+/mcp/?")
_YAML_URL = re.compile(r"""^[ \t]*url: *["']?([^\s"']+)""", re.MULTILINE)
_YAML_HEAD = "name: vectr\nversion: 1.0.0\nschema: v1\n"
_YAML_COMMAND = re.compile(r"""^[ \t]*command: *["']?([^\s"']+)""", re.MULTILINE)
# A field of the entry as we write it, with its indent and any comment that the user has added.
_YAML_FIELD = re.compile(
    r"^([ \t]++)(?:(?:type|url|command):|args: \[|env: \{|requestOptions: \{)[^#\n]*+(#[^\r\n]*+)?\r?\n?", re.MULTILINE
)
_TOML_START, _TOML_END = "# vectr-start", "# vectr-end"
_TOML_REMARK = "# Lets Vectr start before the first prompt"
_TOML_KEYS = "url|bearer_token_env_var|http_headers|command|args|env|env_vars|omit_tools_from"

# What the server needs of the editor's environment: where Vectr's folders are, and the keys, which are never stored.
_PASSED_VARIABLES = (
    "VECTR_CACHE_DIR",
    "VECTR_DB_DIR",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
    KEY_VARIABLE,
    "VECTR_EMBED_API_KEY",
    "VECTR_ENCRYPT_KEY",
    "VECTR_MEMORY_EMBED_API_KEY",
    "DBUS_SESSION_BUS_ADDRESS",  # It leads to the keychain.
)

# The keys that lead to a value within our entry, and its new value. None takes it out.
_Assignment = tuple[list[str], Any]


class McpServer(NamedTuple):
    """The Vectr that editors are to reach."""

    url: str
    needs_key: bool = False
    # The user's name, for a team's instance.
    label: str = ""
    # The user has named this server, so it replaces an entry that points elsewhere.
    is_chosen: bool = False
    # The program and arguments that reach it, if it is on this machine. An entry prefers them to the URL.
    command: tuple[str, ...] = ()


def mcp_url(port: int, host: str = HOST) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/mcp"


def is_local_url(url: str) -> bool:
    """Whether the URL is a loopback one. An entry with such a URL is taken for ours, and follows the port."""
    return bool(_LOCAL_URL.fullmatch(url))


def runs_launcher(entry: dict[str, Any]) -> bool:
    """Whether the entry has the command that Vectr writes, and not one of the user's."""
    return "command" in entry and isinstance(entry.get("env"), dict) and FOLDER_VARIABLE in entry["env"]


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
        if "command" in current and not runs_launcher(current):  # The user runs `vectr mcp-stdio` in their own way.
            return False
        url = str(current.get(self._config.url_key, server.url))
        if url != server.url and not (server.is_chosen or is_local_url(url)):
            raise ValueError(f"its {_SERVER} entry points somewhere else")
        if self._has_users_headers(current):  # A command would not send them.
            server = server._replace(command=())
        return file.save(self._with_entry(file, current, server))

    def remove(self, our_urls: set[str]) -> bool:
        """Remove the entry, and return whether the file changed.

        One that runs another command, or points at another machine or workspace, is the user's own and stays.
        """
        file = self._read()
        entry = self._entry_in(file)
        url = str(entry.get(self._config.url_key))
        is_ours = runs_launcher(entry) or url in our_urls or (is_local_url(url) and not self._config.is_per_user)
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

    def _has_users_headers(self, entry: dict[str, Any]) -> bool:
        config = self._config
        ours = {"Authorization": f"Bearer {config.key_reference}"}
        has_other_key = entry.get(config.key_variable_key, KEY_VARIABLE) != KEY_VARIABLE
        return has_other_key or entry.get(config.headers_key) not in (None, {}, ours)

    def _changes(self, current: dict[str, Any], server: McpServer) -> list[_Assignment]:
        """What brings the entry up to date. The keys of a URL go when it gets a command, and the other way round."""
        config = self._config
        wanted = self._wanted(server) | {key: current[key] for key in config.defaults if key in current}
        if "command" in wanted:
            outdated = ["type", config.url_key, config.headers_key, config.key_variable_key]
        else:
            outdated = ["type", "command", "args", "env", config.passed_variables_key] if "command" in current else []
        removals: list[_Assignment] = [([key], None) for key in outdated if key in current and key not in wanted]
        users_variables = current.get(config.passed_variables_key)
        if config.passed_variables_key in wanted and isinstance(users_variables, list):
            missing = [name for name in _PASSED_VARIABLES if name not in users_variables]
            wanted[config.passed_variables_key] = users_variables + missing
        return _assignments(current, wanted) + removals

    def _wanted(self, server: McpServer) -> dict[str, Any]:
        is_command = server.command and not self._config.is_per_user
        entry = self._command_entry(server) if is_command else self._url_entry(server)
        return entry | dict(self._config.defaults)

    def _command_entry(self, server: McpServer) -> dict[str, Any]:
        config = self._config
        entry: dict[str, Any] = {"type": "stdio"} if config.transport else {}
        program, *arguments = server.command
        entry |= {"command": program, "args": arguments, "env": {FOLDER_VARIABLE: config.folder_reference}}
        if config.passed_variables_key:
            entry[config.passed_variables_key] = list(_PASSED_VARIABLES)
        elif server.needs_key and not config.passes_environment:
            entry["env"][KEY_VARIABLE] = config.key_reference
        return entry

    def _url_entry(self, server: McpServer) -> dict[str, Any]:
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
        for keys, value in self._changes(current, server):
            path = [self._config.servers_key, _SERVER, *keys]
            text = jsonc.remove(text, path) if value is None else jsonc.assign(text, path, value)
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
        text = self._with_table(file, current, server)
        wait = self._config.startup_wait
        if not (wait and server.command) or wait[0] in file.parse():
            return text
        # A key that is in no table must come before them all. Only a line that names a schema stays above it.
        position = text.find("\n") + 1 if text.startswith("#:") else 0
        return text[:position] + file.join([f"{wait[0]} = {wait[1]}  {_TOML_REMARK}"]) + text[position:]

    def _with_table(self, file: UserFile, current: dict[str, Any], server: McpServer) -> str:
        if current:
            return self._assign(file.text, self._changes(current, server))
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
            if value is None:
                del table[last]
                continue
            if isinstance(value, dict):
                inline = tomlkit.inline_table()
                inline.update(value)
                value = inline
            table[last] = value
        return tomlkit.dumps(document)

    def _remove_entry(self, file: UserFile) -> bool:
        servers_key = self._config.servers_key
        text = re.sub(rf"(?m)^\w++ = \d++  {_TOML_REMARK}\r?\n", "", file.text)
        text = re.sub(rf"(?m)(?:^\r?\n)?^{_TOML_START}\s*?\n|^{_TOML_END}[ \t\r]*\n?", "", text)
        # Line by line first, since tomlkit would take the comments that follow our table with it.
        own_lines = rf"(?:(?:\s|#.*+)*+(?:{_TOML_KEYS}) *=.*\n?)*+"
        by_lines = re.sub(
            rf"(?m)^\[{re.escape(servers_key)}\.{_SERVER}\][^\S\n]*\n{own_lines}(?=(?:\s|#.*)*+(?:\[|\Z))",
            lambda table: "".join(re.findall(r"(?m)^[ \t]*+#.*\n?", table[0])),
            text,
        )
        if _SERVER not in tomllib.loads(by_lines).get(servers_key, {}):
            return file.save_or_delete(by_lines)
        import tomlkit

        document: Any = tomlkit.parse(text)
        del document[servers_key][_SERVER]
        return file.save_or_delete(tomlkit.dumps(document))


class _YamlServers(ServerList):
    """A file that holds only our entry, in Continue's schema. It is not parsed.

    The entry's fields are replaced line by line. Once it has options or servers of the user's, only its URL is.
    """

    def snippet(self, server: McpServer) -> str:
        fields = "".join(f"    {field}\n" for field in self._fields(server))
        return f"{_YAML_HEAD}{self._config.servers_key}:\n  - name: {_SERVER}\n{fields}"

    def _fields(self, server: McpServer) -> list[str]:
        entry = self._wanted(server)
        if headers := entry.pop(self._config.headers_key, None):
            entry["requestOptions"] = {self._config.headers_key: headers}
        return [f"{key}: {json.dumps(value)}" for key, value in entry.items()]

    def sends_key(self, entry: dict[str, Any]) -> bool:
        return True

    def _entry_in(self, file: UserFile) -> dict[str, Any]:
        found = _YAML_URL.search(file.text)
        if found:
            return {"url": found[1]}
        if command := _YAML_COMMAND.search(file.text):
            return {"command": command[1], "env": {FOLDER_VARIABLE: ""} if FOLDER_VARIABLE in file.text else {}}
        return {}

    def _with_entry(self, file: UserFile, current: dict[str, Any], server: McpServer) -> str:
        if file.text.strip() and not current:
            raise ValueError("it names no url")
        if not current:
            return self.snippet(server)
        is_current = "command" in current and server.command and (KEY_VARIABLE in file.text or not server.needs_key)
        if is_current:
            return file.text
        fields = list(_YAML_FIELD.finditer(file.text))
        has_users_options = (
            "requestOptions" in file.text and self._fields(McpServer("", needs_key=True))[-1] not in file.text
        )
        if has_users_options or file.text.count("- name:") != 1 or not fields:
            return file.text.replace(current["url"], server.url) if "url" in current else file.text
        lines = [*(field[2] for field in fields if field[2]), *self._fields(server)]
        before, after = file.text[: fields[0].start()], _YAML_FIELD.sub("", file.text[fields[0].start() :])
        return before + file.join([fields[0][1] + line for line in lines]) + after

    def _remove_entry(self, file: UserFile) -> bool:
        is_only_ours = file.text.startswith(_YAML_HEAD) and file.text.count("- name:") == 1
        return is_only_ours and file.save_or_delete("")
