"""Records as JSON lines, in vector-memory's format, and copies of whole collections."""

import json
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...pipeline.embedding import ModelFolder
from ..recall import Meaning, put_vector
from ..store import Item
from .errors import ArgumentError, ConfigError, ConflictError, NotFoundError, RecordsError
from .record import as_object, checked_metadata, checked_text, content_hash, labelled, parse_id, time_fields
from .records import Records

_EMPTY_EXPORT = "(no memories to export)"
_BATCH = 500


def export_lines(records: Records, with_vectors: bool) -> Iterator[str]:
    meaning = records.memory.loader() if with_vectors else None
    with records.reading() as items:
        ids, vectors = items.ids(order="oldest"), meaning and records.memory.recall.vectors(items, meaning)
        for start in range(0, len(ids), _BATCH):
            for record in items.load(ids[start : start + _BATCH]):
                line = {"id": record.key, "text": record.text, "metadata": record.details}
                if meaning and vectors and (vector := vectors.vector(record.id)) is not None:
                    line["metadata"] |= {"_embed_model": meaning.model.name}
                    line["vector"] = vector.astype(float).round(6).tolist()
                yield json.dumps(line)


def import_lines(records: Records, text: str, reembeds: bool, overwrites: bool) -> tuple[int, int]:
    """How many were written, and how many skipped. One bad line fails them all."""
    parsed = []
    for number, line in enumerate(text.split("\n"), 1):
        # Files that were joined with `cat` have a byte order mark in their midst.
        if (line := line.strip(" \t\ufeff\xa0")) not in ("", _EMPTY_EXPORT):
            try:
                parsed.append(_parsed(records, as_object("it", line), reembeds))
            except RecordsError as error:
                raise type(error)(f"line {number}: {error.args[0]}") from None
    written, meaning = 0, records.memory.loader.loaded
    with records.writing() as items:
        for record, vector in parsed:
            if overwrites or items.get(record.key) is None:
                items.put(labelled(record))
                written += 1
                if meaning and vector is not None:
                    put_vector(items, record, meaning.fingerprint, vector)
    return written, len(parsed) - written


def _parsed(records: Records, line: dict[str, Any], reembeds: bool) -> tuple[Item, np.ndarray | None]:
    text = checked_text(line.get("text"))
    metadata = checked_metadata(as_object("metadata", line.get("metadata")), with_system=True)
    if metadata.get("_status") is None:
        metadata.pop("_status", None)
    elif metadata["_status"] not in ("active", "superseded", "archived"):
        raise ArgumentError("_status must be active, superseded or archived")
    times = [metadata.get(f"_{which}_ts") or time.time() for which in ("created", "updated")]
    if not all(isinstance(each, int | float) and 0 < each < 10**11 for each in times):
        raise ArgumentError("_created_ts and _updated_ts must be epoch seconds")
    if line.get("id") is None:
        raise ArgumentError("id is missing")
    record = Item(parse_id(line["id"]), text, "", metadata, created=times[0], updated=times[1])
    if reembeds or line.get("vector") is None:
        return record, None
    return record, _checked_vector(line["vector"], metadata.get("_embed_model"), records.memory.loader())


def _checked_vector(given: Any, theirs: Any, meaning: Meaning | None) -> np.ndarray | None:
    if theirs != (ours := ModelFolder.for_memory().name):
        made_by = str(theirs or "an unnamed model")[:200]
        raise ConfigError(f"its vector is from {made_by}, and the model here is {ours}. Add --reembed")
    if meaning is None:  # As on a new machine. It cannot be checked, and the same model will make it again.
        return None
    if meaning.model.manifest.is_corrected:  # The name does not tell whether the vector is from before the correction.
        return None
    is_numbers = isinstance(given, list) and all(type(each) in (int, float) and abs(each) < 1e9 for each in given)
    if not is_numbers or len(given) != len(meaning.document_centre) or not any(given):
        raise ArgumentError(f"vector must hold {len(meaning.document_centre)} finite numbers; or add --reembed")
    return np.array(given, np.float32) / np.linalg.norm(given)


def copy_collection(source: Records, target: Records, resumes: bool) -> tuple[int, int]:
    """Without vectors, which the present model then makes. Returns how many were copied, and how many were there."""
    with source.reading() as items, target.reading() as present:
        if not items.id:
            raise NotFoundError(f"no collection {source.name}")
        if source.name == target.name or (present.count() and not resumes):
            raise ConflictError(f"{target.name} holds records already; name another, or add --resume")
        ids = items.ids(order="oldest")
    copied = 0
    for start in range(0, len(ids), _BATCH):
        with source.reading() as items, target.reading() as present:
            batch = [each for each in items.load(ids[start : start + _BATCH]) if not present.get(each.key)]
        for record in batch:
            record.details.pop("_embed_model", None)
        target.put_all(batch)
        copied += len(batch)
    return copied, len(ids) - copied


def backfill(records: Records, assumed_model: str, is_dry: bool) -> int:
    """Give imported records the system fields that they lack. Returns how many lack any."""
    with records.reading() as items:
        ids, changed = items.ids(), 0
    for start in range(0, len(ids), _BATCH):
        with records.writing() as items:
            for record in items.load(ids[start : start + _BATCH]):
                fields = time_fields("created", record.created) | time_fields("updated", record.updated)
                fields |= {"_content_hash": content_hash(record.text)}
                fields |= {"_embed_model": assumed_model} if assumed_model else {}
                if not fields.keys() <= record.details.keys():
                    changed, record.details = changed + 1, fields | record.details
                    if not is_dry:
                        items.put(labelled(record))
    return changed
