"""What is accepted or sent only so that programs written for Vectr 1.12 keep working."""

from typing import Any

import msgspec

# Its names for arguments, each with ours.
SYMBOL_ALIASES = {"symbol": "name", "symbol_name": "name"}
SUPERSEDE_ALIASES = {"successor_note_id": "superseded_by"}


class LegacyStatus(msgspec.Struct, kw_only=True):
    """Fields of status that describe parts which this product does not have. They follow the real ones in a reply."""

    recommended_embed_model: str
    notes_embed_model_mismatch: str | None = None
    graph_first: bool = False
    watcher_last_batch_duration_ms: int = 0
    watcher_burst_mode: bool = False
    watcher_batch_running: bool = False
    total_purpose_chunks: int = 0
    purpose_backfill_pending_files: int = 0
    purpose_vectors_pending: bool = False


def tool_and_arguments(body: dict[str, Any]) -> tuple[Any, Any]:
    """Read the body of `POST /mcp/tools/call`, whose keys may also be `tool` and `input`."""
    name = body.get("name") or body.get("tool")
    arguments = body.get("arguments") or body.get("input") or {}
    return name, arguments
