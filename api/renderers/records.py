"""Records as text and as JSON data. Their handlers put these pieces together."""

import json
from typing import Any

from ...memory.records import Record, SaveResult

_BRIEF_CHARS = 200


def as_data(record: Record, with_system: bool = False) -> dict[str, Any]:
    """The record for `--json`. System fields are the metadata keys that begin with an underscore."""
    metadata = record.metadata if with_system else record.own_metadata
    return {"id": record.id, "text": record.text, "metadata": metadata, "status": record.status}


def heading(record: Record) -> str:
    """The record's id, with its status unless it is active."""
    if record.status == "active":
        return record.id
    if successor := record.metadata.get("_superseded_by"):
        return f"{record.id} [{record.status} by {successor}]"
    return f"{record.id} [{record.status}]"


def brief_text(record: Record, max_chars: int = 0) -> str:
    """The record's summary, or else the beginning of its text, on one line."""
    text = " ".join(str(record.metadata.get("summary") or record.text).split())
    max_chars = max_chars or _BRIEF_CHARS
    return text if len(text) <= max_chars else f"{text[:max_chars]}…"


def record_block(record: Record, first_line: str, text: str, with_system: bool = False) -> str:
    """A first line, the record's metadata if it has any, the text, and an empty line."""
    lines = [first_line]
    if metadata := as_data(record, with_system)["metadata"]:
        lines.append(f"metadata: {json.dumps(metadata, ensure_ascii=False)}")
    return "\n".join([*lines, text, ""])


def saved_lines(saved: SaveResult, collection: str) -> list[str]:
    """What became of one text, and the records that resemble it."""
    outcome = "skipped, as too like" if saved.outcome == "skipped" else saved.outcome
    similar = [f"similar {each.record.id} {each.cosine:.3f} {brief_text(each.record)}" for each in saved.similar]
    return [f"{outcome} {saved.id} in {collection}", *similar]
