"""A record: what it may hold, and how it is stored.

It is stored as an item whose details are its metadata. Metadata keys that begin with `_` are system fields.
"""

import hashlib
import json
import math
import re
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ...pipeline.errors import VectrError
from ...pipeline.text import printable
from .. import secrets
from ..store import Item, Scalar, normalized

Metadata = dict[str, Any]

# Labels are stored unencrypted, so these keys, which tell of the text, get none.
UNLABELLED_KEYS = ("summary", "_content_hash")
# The item's own creation time serves for these.
TIME_KEYS = ("_created_at", "_updated_at", "_created_ts")

_MAX_SUMMARY_CHARS = 200
_MAX_METADATA_CHARS = 64_000
_KEY = re.compile(r"[a-z][a-z0-9_]{0,63}")
# SQLite would take true for 1, so constants are stored as marked strings.
_CONSTANT_MARK = "\x01"
_CONSTANTS = {f"{_CONSTANT_MARK}{constant}": constant for constant in (True, False, None)}


class RecordError(VectrError):
    """An operation on records has failed."""

    code = "invalid_record"


class RecordArgumentError(RecordError):
    """A text, an id, metadata or a filter is not valid."""


class RecordNotFoundError(RecordError):
    """There is no such record or collection."""


class RecordConflictError(RecordError):
    """What is already stored stands in the way."""


class RecordConfigError(RecordError):
    """The embedding model is missing, or is not the one that is needed."""


@dataclass(frozen=True)
class Record:
    """A text with its metadata. The static methods check what a caller has sent, and raise RecordArgumentError."""

    MAX_TEXT_CHARS = 20_000

    id: str
    text: str
    # With the system fields.
    metadata: Metadata

    @classmethod
    def of(cls, item: Item) -> "Record":
        return cls(item.key, item.text, item.details)

    @property
    def own_metadata(self) -> Metadata:
        """The metadata without the system fields."""
        return {key: value for key, value in self.metadata.items() if not is_system_key(key)}

    @property
    def status(self) -> str:
        """`active`, `superseded` or `archived`."""
        return self.metadata.get("_status") or "active"

    @staticmethod
    def parse_id(typed: Any) -> str:
        """An id in its stored spelling. It is a UUID or, in an imported record, perhaps a whole number."""
        text = str(typed)
        if text.isdecimal() and len(text) <= 20:
            return text
        try:
            return str(uuid.UUID(text.strip()))
        except ValueError:
            raise RecordArgumentError(f"{text[:70]!r} is not a record's id, which is a UUID") from None

    @staticmethod
    def check_text(text: Any, max_chars: int = MAX_TEXT_CHARS) -> str:
        """Return the text, if a record may hold it."""
        if not isinstance(text, str) or not text.strip():
            raise RecordArgumentError("text must not be empty")
        if len(text) > max_chars:
            raise RecordArgumentError(f"text is longer than {max_chars:,} characters; save it chunked")
        if not is_scalar(text) or printable(text) != text:
            raise RecordArgumentError("text is not valid Unicode")
        return text

    @staticmethod
    def check_key(key: str, *, allow_system: bool = False) -> None:
        """Refuse a metadata key that is not allowed."""
        if key == "text" or not _KEY.fullmatch(key.removeprefix("_") if allow_system else key):
            raise RecordArgumentError(
                f"metadata key {key[:70]!r} is not allowed: use lower case, no leading _, and not `text`"
            )

    @staticmethod
    def check_metadata(metadata: Metadata, *, allow_system: bool = False) -> Metadata:
        """Return the metadata, if a record may hold it."""
        for key, value in metadata.items():
            Record.check_key(key, allow_system=allow_system)
            if not all(map(is_scalar, as_list(value))):
                raise RecordArgumentError(f"metadata value of {key!r} must be a scalar, or a list of scalars")
        if len(str(metadata.get("summary", ""))) > _MAX_SUMMARY_CHARS:
            raise RecordArgumentError(f"summary is longer than {_MAX_SUMMARY_CHARS} characters")
        if len(json.dumps(metadata, ensure_ascii=False)) > _MAX_METADATA_CHARS:
            raise RecordArgumentError(f"metadata is longer than {_MAX_METADATA_CHARS:,} characters")
        return metadata

    @staticmethod
    def refuse_secrets(texts: list[str], metadata: Metadata) -> None:
        """Raise SensitiveContentError if a text or the metadata seems to hold a secret."""
        secrets.refuse_secrets(*texts, json.dumps(metadata), override="allow_sensitive (--allow-sensitive)")


def parse_object(name: str, given: Any) -> Metadata:
    """Read the argument `name` as a JSON object. It may be one, or a string that holds one, or blank for `{}`."""
    if isinstance(given, str) and given.strip():
        try:
            given = json.loads(given.removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            raise RecordArgumentError(f"{name} is not valid JSON (position {error.pos})") from None
        except (RecursionError, ValueError):
            raise RecordArgumentError(f"{name} is nested too deeply, or holds too long a number") from None
    if given is None or (isinstance(given, str) and not given.strip()):
        return {}
    if not isinstance(given, dict):
        raise RecordArgumentError(f"{name} must be a JSON object")
    return given


def is_system_key(key: str) -> bool:
    return key.startswith("_")


def is_scalar(value: Any) -> bool:
    """Whether SQLite can hold the value: valid text, a finite number within 64 bits, a boolean or None."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode() == value
    if isinstance(value, int | float):
        return abs(value) < 2**63 and math.isfinite(value)
    return value is None


def as_list(value: Any) -> list[Any]:
    """A metadata value as a list of scalars."""
    return value if isinstance(value, list) else [value]


def content_hash(text: str) -> str:
    """A hash of the text that ignores differences of white space."""
    return hashlib.sha256(normalized(text).encode()).hexdigest()


def time_fields(which: str, timestamp: float) -> Metadata:
    """The system fields for when a record was `created` or `updated`."""
    return {f"_{which}_ts": timestamp, f"_{which}_at": datetime.fromtimestamp(timestamp, UTC).isoformat()}


def to_label(value: Any) -> Scalar:
    """A metadata value as it is stored in a label."""
    return f"{_CONSTANT_MARK}{value}" if value is None or isinstance(value, bool) else value


def from_label(label: Scalar) -> Any:
    """The metadata value that a label stands for."""
    return _CONSTANTS.get(str(label), label)


def with_labels(item: Item) -> Item:
    """Set an item's labels from its metadata, so that filters find it. Being active, as most are, takes no label."""
    item.labels = {
        key: [to_label(each) for each in as_list(value)]
        for key, value in item.details.items()
        if key not in (*UNLABELLED_KEYS, *TIME_KEYS) and (key, value) != ("_status", "active")
    }
    return item


def mark_updated(item: Item) -> Item:
    """Bring an item's system fields and labels up to date, after a change."""
    item.updated = time.time()
    item.details |= time_fields("updated", item.updated)
    item.details["_content_hash"] = content_hash(item.text)
    return with_labels(item)
