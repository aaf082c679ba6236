"""Environment variables: the `Setting` type, parsers for values, and the variables that all of Vectr shares.

A variable that only one feature reads is declared beside that feature. Call a setting to read it: `settings.port()`.
"""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from .errors import VectrError

T = TypeVar("T")

# Every setting that has been declared so far, for the reference page and `vectr doctor`.
ALL: list["Setting[Any]"] = []


class Setting(Generic[T]):
    """One environment variable. It is read anew at each call, and a blank value counts as unset."""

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
        text = os.environ.get(self.variable, "").strip()
        if not text:
            return self.default
        try:
            return self._parse(text)
        except ValueError as error:
            raise VectrError(f"{self.variable}={text} is not valid: {error}") from None


# Each parser raises ValueError, saying what it expected.


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    """Make a parser for a whole number in this range, ends included."""

    def parse(text: str) -> int:
        if not (text.isdecimal() and lowest <= int(text) <= highest):
            raise ValueError(f"expected a whole number from {lowest} to {highest}")
        return int(text)

    return parse


parse_port = whole_number(1, 65535)


def positive_number(text: str) -> float:
    if not re.fullmatch(r"\d+|\d*\.\d+", text) or float(text) == 0:
        raise ValueError("expected a number above 0")
    return float(text)


def parse_fraction(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ValueError("expected a number from 0 to 1")
    return float(text)


def parse_seconds(text: str) -> float:
    """Parse a duration such as `90`, `30s`, `5m` or `2h`."""
    seconds_per_unit = {"s": 1, "m": 60, "h": 3_600}.get(text[-1:].lower())
    if seconds_per_unit is None:
        return positive_number(text)
    return positive_number(text[:-1]) * seconds_per_unit


def parse_switch(text: str) -> bool:
    return text.lower() in ("1", "true", "yes", "on")


def parse_path(text: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(text)))


def parse_paths(text: str) -> list[Path]:
    """Parse a JSON list of paths."""
    items = json.loads(text)
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError("expected a JSON list of folders")
    return [parse_path(item) for item in items]


def parse_queue(text: str) -> str:
    """Parse the URL of a Redis queue. `sqlite` means the local queue alone, and gives an empty string."""
    if text.lower() == "sqlite":
        return ""
    if not re.fullmatch(r"(?=\S*+\Z)rediss?://(\S*@)?([\w.-]+|\[[\w:]+\])(:\d{1,5})?(/\d*)?(\?\S*)?", text):
        raise ValueError("expected a URL such as redis://host:6379, or sqlite")
    return text


def parse_toolsets(text: str) -> list[str]:
    names = set(text.lower().replace(",", " ").split())
    if not names <= {"knowledge", "records"}:
        raise ValueError("expected knowledge, records, or both with a comma between")
    return sorted(names)


def parse_model(text: str) -> str:
    """The absolute path of a local model's folder. Anything else is a model's name, and is kept as it is."""
    path = parse_path(text)
    return str(path) if path.is_dir() else text


def parse_route(text: str) -> str:
    if text.lower() not in ("builtin", "optimum"):
        raise ValueError("expected builtin or optimum")
    return text.lower()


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
model_idle_seconds = Setting(
    "VECTR_MODEL_IDLE",
    parse_seconds,
    45.0,
    "How long an idle daemon keeps its model and vectors in memory, such as `90` or `8h`. Default: 45 seconds.",
)
workers = Setting[int | None](
    "VECTR_WORKERS", whole_number(1, 64), None, "The most worker processes. Default: by cores and memory, at least 2."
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
        may_be_path = isinstance(value, Path) or setting.variable.endswith("EMBED_MODEL")
        if may_be_path and value != setting.default:
            environment[setting.variable] = str(value)
    return environment
