"""Every environment variable that Vectr reads."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..errors import VectrError

T = TypeVar("T")

ALL: list["Setting[Any]"] = []


class Setting(Generic[T]):
    def __init__(self, variable: str, parse: Callable[[str], T], default: T, meaning: str) -> None:
        self.variable = variable
        self.default = default
        self.meaning = meaning
        self._parse = parse
        ALL.append(self)

    @property
    def is_set(self) -> bool:
        return bool(os.environ.get(self.variable, "").strip())

    def __call__(self) -> T:
        typed = os.environ.get(self.variable, "").strip()
        if not typed:
            return self.default
        try:
            return self._parse(typed)
        except ValueError as error:
            raise VectrError(f"{self.variable}={typed} is not valid: {error}") from None


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(typed: str) -> int:
        if not (typed.isdecimal() and lowest <= int(typed) <= highest):
            raise ValueError(f"expected a whole number from {lowest} to {highest}")
        return int(typed)

    return parse


parse_port = whole_number(1, 65535)


def positive_number(typed: str) -> float:
    if not re.fullmatch(r"\d+|\d*\.\d+", typed) or not float(typed):
        raise ValueError("expected a number above 0")
    return float(typed)


def parse_fraction(typed: str) -> float:
    if not 0 <= float(typed) <= 1:
        raise ValueError("expected a number from 0 to 1")
    return float(typed)


def parse_queue(typed: str) -> str:
    """Empty for the local queue alone."""
    if typed.lower() == "sqlite":
        return ""
    if not re.fullmatch(r"(?=\S*+\Z)rediss?://(\S*@)?([\w.-]+|\[[\w:]+\])(:\d{1,5})?(/\d*)?(\?\S*)?", typed):
        raise ValueError("expected a URL such as redis://host:6379, or sqlite")
    return typed


def parse_seconds(typed: str) -> float:
    unit = {"s": 1, "m": 60, "h": 3_600}.get(typed[-1:].lower())
    return positive_number(typed[:-1]) * unit if unit else positive_number(typed)


def parse_toolsets(typed: str) -> list[str]:
    named = typed.lower().replace(",", " ").split()
    if not set(named) <= {"knowledge", "records"}:
        raise ValueError("expected knowledge, records, or both with a comma between")
    return sorted(set(named))


def parse_path(typed: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(typed)))


def parse_paths(typed: str) -> list[Path]:
    listed = json.loads(typed)
    if not isinstance(listed, list) or not all(isinstance(item, str) for item in listed):
        raise ValueError("expected a JSON list of folders")
    return [parse_path(item) for item in listed]


def parse_model(typed: str) -> str:
    return str(parse_path(typed)) if parse_path(typed).is_dir() else typed


def parse_route(typed: str) -> str:
    if typed.lower() not in ("builtin", "optimum"):
        raise ValueError("expected builtin or optimum")
    return typed.lower()


def parse_switch(typed: str) -> bool:
    return typed.lower() in ("1", "true", "yes", "on")


workspace = Setting[Path | None](
    "VECTR_WORKSPACE", parse_path, None, "The workspace, when a command names none. Default: the enclosing one."
)
extra_roots = Setting[list[Path]]("VECTR_EXTRA_ROOTS", parse_paths, [], "More folders to index, as a JSON list.")
port = Setting[int | None](
    "VECTR_PORT", parse_port, None, "The first port to try. Default: the workspace's own, else 8765."
)
cache_dir = Setting[Path | None](
    "VECTR_CACHE_DIR", parse_path, None, "Where `vectr-daemon/` is kept. Default: the user's cache folder."
)
embed_model = Setting(
    "VECTR_EMBED_MODEL",
    parse_model,
    "ibm-granite/granite-embedding-small-english-r2",
    "The code's embedding model: a Hugging Face name, a local folder, or an endpoint's model.",
)
embed_route = Setting(
    "VECTR_EMBED_ROUTE",
    parse_route,
    "builtin",
    "`optimum` has the `export` extra convert the model even where `builtin` needs no conversion.",
)
workers = Setting[int | None](
    "VECTR_WORKERS", whole_number(1, 64), None, "Worker processes. Default: 2 to 8, by cores and memory."
)
foreground_fast = Setting(
    "VECTR_FOREGROUND_FAST", parse_switch, False, "`1` runs workers at normal CPU priority instead of a low one."
)


db_dir = Setting[Path | None](
    "VECTR_DB_DIR", parse_path, None, "Where memory's `vectr-daemon/` is kept. Default: the user's data folder."
)
memory_only = Setting("VECTR_MEMORY_ONLY", parse_switch, False, "`1` is the same as `--memory-only`.")
search_only = Setting("VECTR_SEARCH_ONLY", parse_switch, False, "`1` is the same as `--search-only`.")
encrypt_key = Setting[str | None](
    "VECTR_ENCRYPT_KEY", str, None, "The passphrase that encrypts memory. Default: the one in the OS keychain, if any."
)
disable_note_vectors = Setting(
    "VECTR_ENCRYPT_DISABLE_NOTE_VECTORS",
    parse_switch,
    False,
    "`1` keeps no vectors in memory, which then goes by words.",
)
notes_ttl_days = Setting[float | None](
    "VECTR_NOTES_TTL_DAYS", positive_number, None, "Erase notes older than this, except directives and pinned ones."
)
api_key = Setting[str | None]("VECTR_API_KEY", str, None, "The key that every request must carry.")
bind_host = Setting[str | None]("VECTR_BIND_HOST", str, None, "The same as `--host`.")
queue = Setting("VECTR_QUEUE", parse_queue, "", "The same as `--queue`.")
cache_token = Setting("VECTR_CACHE_TOKEN", str, "", "A bearer token for downloading an archive of vectors.")
audit_log = Setting[Path | None]("VECTR_AUDIT_LOG", parse_path, None, "A file that gets a line for each operation.")
toolsets = Setting[list[str]](
    "VECTR_TOOLSETS", parse_toolsets, [], "More MCP tools to list, separated by commas: `knowledge`, `records`."
)


def portable_environment() -> dict[str, str]:
    """This process's environment, with paths that mean the same from any working directory."""
    environment = dict(os.environ)
    for setting in ALL:
        value = setting()  # A bad value is reported here, and not in a daemon's log.
        if (isinstance(value, Path) or setting.variable.endswith("EMBED_MODEL")) and value != setting.default:
            environment[setting.variable] = str(value)
    return environment
