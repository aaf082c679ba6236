"""A record is an item whose details are its metadata. Keys that begin with `_` are ours."""

import hashlib
import json
import math
import re
import time
import uuid
from datetime import UTC, datetime
from typing import Any

from ...pipeline.workspace import printable
from ..secrets import refuse_secrets
from ..store import Item, Scalar, normalized
from .errors import ArgumentError

LONGEST_TEXT = 20_000
_LONGEST_SUMMARY = 200
_LARGEST_METADATA_CHARS = 64_000
_KEY = re.compile(r"[a-z][a-z0-9_]{0,63}")
# Labels are stored readable, so these, which tell of the text, are none.
UNLABELLED = ("summary", "_content_hash")
TIMES = ("_created_at", "_updated_at", "_created_ts")

Metadata = dict[str, Any]


def as_object(name: str, given: Any) -> Metadata:
    """An object, or a string that holds one."""
    if isinstance(given, str) and given.strip():
        try:
            given = json.loads(given.removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            raise ArgumentError(f"{name} is not valid JSON (position {error.pos})") from None
        except (RecursionError, ValueError):
            raise ArgumentError(f"{name} is nested too deeply, or holds too long a number") from None
    if given is None or (isinstance(given, str) and not given.strip()):
        return {}
    if not isinstance(given, dict):
        raise ArgumentError(f"{name} must be a JSON object")
    return given


def is_scalar(value: Any) -> bool:
    if isinstance(value, str):
        return value.encode(errors="replace").decode() == value
    return value is None or (isinstance(value, int | float) and abs(value) < 2**63 and math.isfinite(value))


def refuse_bad_key(key: str, with_system: bool = False) -> None:
    if key == "text" or not _KEY.fullmatch(key.removeprefix("_") if with_system else key):
        raise ArgumentError(f"metadata key {key[:70]!r} is not allowed: use lower case, no leading _, and not `text`")


def checked_metadata(metadata: Metadata, with_system: bool = False) -> Metadata:
    for key, value in metadata.items():
        refuse_bad_key(key, with_system)
        if not all(map(is_scalar, value if isinstance(value, list) else [value])):
            raise ArgumentError(f"metadata value of {key!r} must be a scalar, or a list of scalars")
    if len(str(metadata.get("summary", ""))) > _LONGEST_SUMMARY:
        raise ArgumentError(f"summary is longer than {_LONGEST_SUMMARY} characters")
    if len(json.dumps(metadata, ensure_ascii=False)) > _LARGEST_METADATA_CHARS:
        raise ArgumentError(f"metadata is longer than {_LARGEST_METADATA_CHARS:,} characters")
    return metadata


def checked_text(text: Any, longest: int = LONGEST_TEXT) -> str:
    if not isinstance(text, str) or not text.strip():
        raise ArgumentError("text must not be empty")
    if len(text) > longest:
        raise ArgumentError(f"text is longer than {longest:,} characters; save it chunked")
    if not is_scalar(text) or printable(text) != text:
        raise ArgumentError("text is not valid Unicode")
    return text


def refuse_sensitive(texts: list[str], metadata: Metadata) -> None:
    refuse_secrets(*texts, json.dumps(metadata), override="allow_sensitive (--allow-sensitive)")


def label_value(value: Any) -> Scalar:
    """SQLite would take true for 1."""
    return f"\x01{value}" if value is None or isinstance(value, bool) else value


def labelled(record: Item) -> Item:
    """Being active is the absence of a label, as most records are."""
    record.labels = {
        key: list(map(label_value, value if isinstance(value, list) else [value]))
        for key, value in record.details.items()
        if key not in (*UNLABELLED, *TIMES) and (key, value) != ("_status", "active")
    }
    return record


def status_of(record: Item) -> str:
    return record.details.get("_status") or "active"


def content_hash(text: str) -> str:
    return hashlib.sha256(normalized(text).encode()).hexdigest()


def time_fields(which: str, moment: float) -> Metadata:
    return {f"_{which}_ts": moment, f"_{which}_at": datetime.fromtimestamp(moment, UTC).isoformat()}


def touched(record: Item) -> Item:
    record.updated = time.time()
    record.details |= time_fields("updated", record.updated) | {"_content_hash": content_hash(record.text)}
    return labelled(record)


def own_metadata(record: Item) -> Metadata:
    return {key: value for key, value in record.details.items() if not key.startswith("_")}


def parse_id(typed: Any) -> str:
    """Qdrant's ids are UUIDs or whole numbers."""
    try:
        return str(typed) if str(typed).isdecimal() and len(str(typed)) < 21 else str(uuid.UUID(str(typed).strip()))
    except ValueError:
        raise ArgumentError(f"{str(typed)[:70]!r} is not a record's id, which is a UUID") from None
