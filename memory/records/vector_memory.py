"""What is kept for vector-memory's users: its variables, its names for errors, and its export format."""

import json
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ...pipeline.embedding import EmbeddingModel
from ...pipeline.errors import VectrError
from ...pipeline.settings import Setting, parse_fraction, parse_switch
from ..secrets import SensitiveContentError
from ..store import Item, LockedError
from .record import (
    Record,
    RecordArgumentError,
    RecordConfigError,
    RecordConflictError,
    RecordNotFoundError,
    parse_object,
)

if TYPE_CHECKING:
    import numpy as np

    from ..recall import CalibratedModel

_ERROR_NAMES: dict[type[Exception], str] = {
    RecordArgumentError: "ArgumentError",
    RecordNotFoundError: "NotFoundError",
    RecordConflictError: "ConflictError",
    RecordConfigError: "ConfigError",
    VectrError: "ConfigError",
    LockedError: "ConfigError",
}
# It writes this line in place of an empty export.
_EMPTY_EXPORT = "(no memories to export)"


class VectorMemory:
    """vector-memory's variables and defaults, and its way of reporting an error."""

    # The model that it asks Ollama for, unless told another.
    DEFAULT_MODEL = "qwen3-embedding:8b"

    default_collection = Setting("COLLECTION_NAME", str, "agent_scenarios", "The default collection of records.")
    lenient = Setting(
        "VM_LENIENT", parse_switch, False, "`1` is the same as `vectr records … --lenient`, for tools too."
    )
    agent = Setting("VM_AGENT_ID", str, "", "It is stored as `_agent` in each record that is saved.")
    duplicate_cosine = Setting[float | None](
        "VM_DEDUPE_THRESHOLD",
        parse_fraction,
        None,
        "The cosine of a near duplicate. Default: calibrated for the model.",
    )

    @staticmethod
    def describe_error(error: Exception) -> str:
        """An error as `Type: cause`, on one line."""
        name = type(error).__name__
        # The API's own ArgumentError, which memory cannot import, has the right name already.
        if not isinstance(error, SensitiveContentError) and name != "ArgumentError":
            name = _ERROR_NAMES.get(type(error), "BackendError")
        return f"{name}: {' '.join(str(error).split())}"


def format_line(item: Item, vector: list[float] | None = None, model_name: str = "") -> str:
    """A record as one JSON line of an export, perhaps with its vector and the model that made that."""
    line: dict[str, Any] = {"id": item.key, "text": item.text, "metadata": item.details}
    if vector is not None:
        line["metadata"] = item.details | {"_embed_model": model_name}
        line["vector"] = vector
    return json.dumps(line)


def numbered_lines(export: str) -> Iterator[tuple[int, str]]:
    """The lines of an export that hold a record, each with its number."""
    for number, line in enumerate(export.split("\n"), 1):
        # Files that were joined with `cat` have a byte order mark in their midst.
        line = line.strip(" \t\ufeff\xa0")
        if line and line != _EMPTY_EXPORT:
            yield number, line


def parse_line(line: str) -> tuple[Item, Any]:
    """The record on one line of an export, and its vector, unchecked, or None."""
    fields = parse_object("it", line)
    text = Record.check_text(fields.get("text"))
    metadata = Record.check_metadata(parse_object("metadata", fields.get("metadata")), allow_system=True)
    if metadata.get("_status") is None:
        metadata.pop("_status", None)
    elif metadata["_status"] not in ("active", "superseded", "archived"):
        raise RecordArgumentError("_status must be active, superseded or archived")

    created = metadata.get("_created_ts") or time.time()
    updated = metadata.get("_updated_ts") or time.time()
    if not all(isinstance(each, int | float) and 0 < each < 10**11 for each in (created, updated)):
        raise RecordArgumentError("_created_ts and _updated_ts must be epoch seconds")
    if fields.get("id") is None:
        raise RecordArgumentError("id is missing")
    item = Item(Record.parse_id(fields["id"]), text, details=metadata, created=created, updated=updated)
    return item, fields.get("vector")


def parse_vector(given: Any, item: Item, model: "CalibratedModel | None") -> "np.ndarray | None":
    """A record's exported vector, checked and normalized. None where it must be made again."""
    import numpy as np  # Commands start without it.

    their_model = item.details.get("_embed_model")
    our_model = EmbeddingModel.for_memory().name
    if their_model != our_model:
        made_by = str(their_model or "an unnamed model")[:200]
        raise RecordConfigError(f"its vector is from {made_by}, and the model here is {our_model}. Add --reembed")
    if model is None:  # As on a new machine. It cannot be checked, and the same model will make it again.
        return None
    if model.backend.manifest.is_corrected:  # The name does not tell whether it is from before the correction.
        return None
    dimensions = len(model.document_centre)
    is_numbers = isinstance(given, list) and all(type(each) in (int, float) and abs(each) < 1e9 for each in given)
    if not is_numbers or len(given) != dimensions or not any(given):
        raise RecordArgumentError(f"vector must hold {dimensions} finite numbers; or add --reembed")
    return np.array(given, np.float32) / np.linalg.norm(given)
