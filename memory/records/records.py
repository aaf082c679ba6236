"""One collection of records, and everything that can be done with it."""

import contextlib
import math
import re
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ...pipeline.errors import VectrError
from ...pipeline.text import counted
from .. import recall
from ..knowledge import ChunkSizes
from ..memory import Memory
from ..store import EVERYTHING, Collection, Filter, Item, Order, label_is
from .duplicates import BatchDuplicates, DuplicateFinder, NearDuplicate
from .filters import ACTIVE
from .ranking import RankingOptions, rank_records
from .record import (
    TIME_KEYS,
    UNLABELLED_KEYS,
    Metadata,
    Record,
    RecordArgumentError,
    RecordConfigError,
    RecordConflictError,
    RecordError,
    RecordNotFoundError,
    content_hash,
    from_label,
    is_system_key,
    mark_updated,
    time_fields,
    with_labels,
)
from .vector_memory import VectorMemory, format_line, numbered_lines, parse_line, parse_vector

if TYPE_CHECKING:
    import numpy as np

    from ..recall import CalibratedModel

_PREFIX = "records/"
# A save of more texts than this leaves their vectors to the workers.
_INLINE_TEXTS = 32
# How long to spend on pending vectors: before a save that must find near duplicates, and after an update.
_SAVE_CATCH_UP_SECONDS = 10
_UPDATE_CATCH_UP_SECONDS = 1
_BATCH = 500


@dataclass
class SaveResult:
    """What became of one text that was saved."""

    # With `skipped`, that of the record which was there already.
    id: str
    outcome: Literal["saved", "refreshed", "skipped"]
    similar: list[NearDuplicate] = field(default_factory=list)
    # Whether every active record had a vector to compare its own with.
    was_compared: bool = True


class RecordHit(NamedTuple):
    """A record that a search has found."""

    record: Record
    # From 0, for an unrelated record, to 1.
    score: float


class RecordResults(NamedTuple):
    """What a search has found, best first."""

    hits: list[RecordHit]
    # True while the embedding model is not ready.
    is_lexical_only: bool


class Records:
    """A named collection of records. It comes to exist with its first record."""

    def __init__(self, memory: Memory, name: str = "") -> None:
        self.memory = memory
        self.name = name.strip() or VectorMemory.default_collection()
        if not re.fullmatch(r"[\w.@+-][\w.@+ -]{0,254}", self.name):
            raise RecordArgumentError(
                f"collection name {self.name[:70]!r} is not allowed: use letters, digits and . _ -"
            )
        self.stored_name = _PREFIX + self.name

    @staticmethod
    def collection_sizes(memory: Memory) -> dict[str, int]:
        """How many records each collection has, by its name."""
        with memory.store.reading() as stored:
            names = stored.collection_names(_PREFIX)
            return {name.removeprefix(_PREFIX): stored.collection(name).count() for name in names}

    @contextlib.contextmanager
    def reading(self) -> Iterator[Collection]:
        """The stored items, within a read transaction."""
        with self.memory.store.reading() as stored:
            yield stored.collection(self.stored_name, searchable=True)

    @contextlib.contextmanager
    def writing(self) -> Iterator[Collection]:
        """The stored items, within a write transaction."""
        with self.memory.store.writing() as stored:
            yield stored.collection(self.stored_name, searchable=True)

    # Reading

    def search(
        self,
        text: str,
        where: Filter,
        limit: int,
        *,
        min_score: float = 0,
        recency_weight: float = 0,
        mmr: float | None = None,
        collapse_groups: bool = False,
    ) -> RecordResults:
        """The records that best match a query. `RankingOptions` describes the keyword arguments."""
        options = RankingOptions(min_score, recency_weight, mmr, collapse_groups)
        query = self.memory.query(text, self.stored_name)
        with self.reading() as items:
            ranked = rank_records(self.memory.recall, items, query, where, limit, options)
        hits = [RecordHit(Record.of(item), score) for item, score in ranked]
        return RecordResults(hits, is_lexical_only=query.vector is None)

    def get(self, ids: list[str]) -> dict[str, Record]:
        """Those of the records that exist, by id."""
        with self.reading() as items:
            return {item.key: Record.of(item) for item in items.with_keys(ids)}

    def page(self, where: Filter, order: Order, limit: int, offset: int) -> list[Record]:
        """A part of the ordered list of the records that pass a filter."""
        with self.reading() as items:
            return [Record.of(item) for item in items.find(where, order, limit, offset)]

    def count(self, where: Filter = EVERYTHING) -> int:
        with self.reading() as items:
            return items.count(where)

    def status_counts(self) -> dict[str, int]:
        """How many records are active, superseded and archived."""
        retired = {status: self.count(label_is("_status", status)) for status in ("superseded", "archived")}
        return {"active": self.count(ACTIVE), **retired}

    def values(self, key: str, where: Filter) -> list[tuple[Any, int]]:
        """Each value of a metadata key with how many records have it, commonest first."""
        if key in (*UNLABELLED_KEYS, *TIME_KEYS, "text"):
            raise RecordArgumentError(f"{key} has no list of values")
        with self.reading() as items:
            counts = Counter(label for label, _, _ in items.labelled(key, where))
            if key == "_status":
                counts += Counter(active=items.count(where & ACTIVE))
        ordered = sorted(counts.items(), key=lambda each: (-each[1], str(each[0])))
        return [(from_label(label), count) for label, count in ordered]

    def pending_vectors(self) -> int:
        """How many records have no vector yet."""
        return self.memory.pending_vectors(self.stored_name)

    def similar_groups(self, where: Filter, min_cosine: float | None = None) -> list[list[Record]]:
        """The groups of near duplicates, each led by its newest record. It first makes all pending vectors."""
        if min_cosine is None:
            min_cosine = VectorMemory.duplicate_cosine()
        model = self.memory.loader()
        if model is None:
            raise RecordConfigError("comparing records needs the embedding model, which is not ready")
        self.memory.catch_up(self.stored_name, math.inf)
        if pending := self.pending_vectors():
            raise RecordConfigError(
                f"{counted(pending, 'record')} could not be given a vector; `vectr records doctor` says why"
            )
        with self.reading() as items:
            groups = DuplicateFinder(self.memory.recall, model, min_cosine).groups(items, where)
        return [[Record.of(item) for item in group] for group in groups]

    # Saving

    @staticmethod
    def split(text: str, metadata: Metadata, size: int, overlap: int) -> tuple[str, list[tuple[str, Metadata]]]:
        """Cut a long text into a group of texts for `save`. Returns the group's id too."""
        distinct = {content_hash(chunk): chunk for chunk in ChunkSizes.capped(size, overlap).split(text)}
        group_id = str(uuid.uuid4())
        shared = metadata | {"_group_id": group_id, "_chunk_count": len(distinct)}
        return group_id, [(chunk, shared | {"_chunk_index": index}) for index, chunk in enumerate(distinct.values())]

    def save(
        self,
        texts: list[tuple[str, Metadata]],
        supersedes: Sequence[str] = (),
        allow_duplicate: bool = False,
        on_similar: Literal["warn", "skip", "error"] = "warn",
    ) -> list[SaveResult]:
        """Save all the texts, each with its metadata, or none of them.

        A text that is there already refreshes its record. `on_similar` says what a near duplicate does.
        """
        must_compare = on_similar != "warn"
        model, vectors = self._embed([text for text, _ in texts], must_compare)
        was_compared = bool(vectors) and not (must_compare and self.pending_vectors())
        duplicates = BatchDuplicates()
        if model and vectors:
            finder = DuplicateFinder(self.memory.recall, model, VectorMemory.duplicate_cosine())
            with self.reading() as items:
                duplicates = finder.of_batch(items, vectors, ignored_ids=supersedes)

        results = []
        with self.writing() as items:
            superseded = self._existing(items, supersedes)
            for position, (text, metadata) in enumerate(texts):
                same_text = [] if allow_duplicate else items.with_text(text)
                existing = next((item for item in same_text if item.key not in supersedes), None)
                similar = [] if existing or allow_duplicate else duplicates.of(position)
                if similar and on_similar == "error":
                    raise RecordConflictError(duplicates.describe(position))
                if similar and on_similar == "skip":
                    results.append(SaveResult(similar[0].record.id, "skipped", similar))
                    continue

                item = existing or self._new_item(items, text, allow_duplicate)
                _set_metadata(item, metadata, supersedes, model)
                items.put(mark_updated(item))
                if model and vectors and not existing:
                    recall.put_vector(items, item, model.fingerprint, vectors[position])
                    if "_group_id" not in metadata:  # The chunks of one text overlap by design.
                        duplicates.saved[position] = Record.of(item)
                results.append(SaveResult(item.key, "refreshed" if existing else "saved", similar, was_compared))

            if results[0].outcome != "skipped":
                for item in superseded:
                    item.details |= {"_status": "superseded", "_superseded_by": results[0].id}
                    items.put(mark_updated(item))
        return results

    def put_all(self, new_items: list[Item]) -> None:
        """Store items as they are, with no checks and no vectors. Their details are their metadata."""
        with self.writing() as items:
            for item in new_items:
                items.put(with_labels(item))

    def _embed(self, texts: list[str], must_compare: bool) -> tuple["CalibratedModel | None", list["np.ndarray"]]:
        """The model and the texts' vectors, if the model is at hand and the texts are few or must be compared."""
        model = None
        with contextlib.suppress(VectrError):  # Vectors can come later.
            if must_compare and self.memory.loader.load():
                self.memory.catch_up(self.stored_name, _SAVE_CATCH_UP_SECONDS)
            if must_compare or len(texts) <= _INLINE_TEXTS:
                model = self.memory.loader()
            if model:
                return model, list(model.embed_documents(texts))
        return model, []

    def _new_item(self, items: Collection, text: str, allow_duplicate: bool) -> Item:
        """A new record's item. Where it can, its id follows from the text."""
        record_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{self.name}:{content_hash(text)}"))
        # Ids are not encrypted, so in an encrypted store this one would let anyone confirm a guess of the text.
        if allow_duplicate or items.cipher.key_check or items.get(record_id):
            record_id = str(uuid.uuid4())
        now = time.time()
        return Item(record_id, text, details=time_fields("created", now), created=now)

    # Changing and erasing

    def update(self, record_id: str, text: str | None, metadata: Metadata | None, merge: bool) -> Record:
        """Change a record's text, its metadata or both. Unless `merge`, only the system fields of the old stay."""

        def change(item: Item) -> None:
            item.text = text or item.text
            if metadata is not None:
                kept = {key: value for key, value in item.details.items() if merge or is_system_key(key)}
                item.details = kept | metadata

        (record,) = self._change([record_id], change)
        if text:
            self.memory.catch_up(self.stored_name, _UPDATE_CATCH_UP_SECONDS)
        return record

    def patch(self, record_id: str, to_set: Metadata, to_unset: list[str]) -> Record:
        """Set some keys of a record's metadata, and remove others."""

        def change(item: Item) -> None:
            item.details = {key: value for key, value in (item.details | to_set).items() if key not in to_unset}

        (record,) = self._change([record_id], change)
        return record

    def set_status(self, ids: list[str], status: str) -> list[Record]:
        """Make all the records `active` or `archived`."""

        def change(item: Item) -> None:
            item.details["_status"] = status
            if status == "active":
                item.details.pop("_superseded_by", None)

        return self._change(ids, change)

    def delete(self, ids: list[str]) -> list[str]:
        """Erase records. Returns the ids of those that were there."""
        with self.writing() as items:
            found = items.with_keys(ids)
            items.erase(item.id for item in found)
        return [item.key for item in found]

    def delete_where(self, where: Filter) -> int:
        """Erase the records that pass a filter. Returns how many."""
        with self.writing() as items:
            return items.erase(items.ids(where))

    def drop(self) -> int:
        """Erase the whole collection. Returns how many records it had."""
        with self.writing() as items:
            self._require_collection(items)
            return items.erase_all()

    def _change(self, ids: list[str], change: Callable[[Item], None]) -> list[Record]:
        """Change all the records, or none if one is missing."""
        with self.writing() as items:
            found = self._existing(items, ids)
            for item in found:
                change(item)
                items.put(mark_updated(item))
        return [Record.of(item) for item in found]

    def _existing(self, items: Collection, ids: Sequence[str]) -> list[Item]:
        """The items with these ids, each once. Raises RecordNotFoundError if one is missing."""
        found = {item.key: item for item in items.with_keys(ids)}
        if missing := [record_id[:80] for record_id in ids if record_id not in found]:
            raise RecordNotFoundError(f"no record {', '.join(missing[:20])} in {self.name}")
        return [found[record_id] for record_id in dict.fromkeys(ids)]

    def _require_collection(self, items: Collection) -> None:
        if not items.id:
            raise RecordNotFoundError(f"no collection {self.name}")

    # Whole collections

    def export_lines(self, with_vectors: bool) -> Iterator[str]:
        """Each record as a line of JSON, oldest first."""
        model = self.memory.loader() if with_vectors else None
        with self.reading() as items:
            vectors = self.memory.recall.vectors(items, model) if model else None
            for ids in _batches(items.ids(order="oldest")):
                for item in items.load(ids):
                    vector = vectors.vector(item.id) if vectors else None
                    if model and vector is not None:
                        yield format_line(item, vector.astype(float).round(6).tolist(), model.backend.name)
                    else:
                        yield format_line(item)

    def import_lines(self, export: str, *, reembed: bool, overwrite: bool) -> tuple[int, int]:
        """Add the records of an export, or none if a line is bad. Returns how many were written, and skipped."""
        parsed = []
        for number, line in numbered_lines(export):
            try:
                item, vector = parse_line(line)
                if reembed or vector is None:
                    parsed.append((item, None))
                else:
                    parsed.append((item, parse_vector(vector, item, self.memory.loader())))
            except RecordError as error:
                raise type(error)(f"line {number}: {error}") from None

        written = 0
        model = self.memory.loader.loaded
        with self.writing() as items:
            for item, vector in parsed:
                if overwrite or items.get(item.key) is None:
                    items.put(with_labels(item))
                    written += 1
                    if model and vector is not None:
                        recall.put_vector(items, item, model.fingerprint, vector)
        return written, len(parsed) - written

    def copy_to(self, target: "Records", *, resume: bool) -> tuple[int, int]:
        """Copy the records without their vectors, which the present model then makes.

        Returns how many were copied, and how many were there already.
        """
        with self.reading() as items, target.reading() as present:
            self._require_collection(items)
            if self.name == target.name or (present.count() and not resume):
                raise RecordConflictError(f"{target.name} holds records already; name another, or add --resume")
            all_ids = items.ids(order="oldest")
        copied = 0
        for ids in _batches(all_ids):
            with self.reading() as items, target.reading() as present:
                batch = [item for item in items.load(ids) if not present.get(item.key)]
            for item in batch:
                item.details.pop("_embed_model", None)
            target.put_all(batch)
            copied += len(batch)
        return copied, len(all_ids) - copied

    def backfill(self, assumed_model: str, *, dry_run: bool) -> int:
        """Give imported records the system fields that they lack. Returns how many lack any."""
        with self.reading() as items:
            all_ids = items.ids()
        lacking = 0
        for ids in _batches(all_ids):
            with self.writing() as items:
                for item in items.load(ids):
                    fields = time_fields("created", item.created) | time_fields("updated", item.updated)
                    fields["_content_hash"] = content_hash(item.text)
                    if assumed_model:
                        fields["_embed_model"] = assumed_model
                    if fields.keys() <= item.details.keys():
                        continue
                    lacking += 1
                    if not dry_run:
                        item.details = fields | item.details
                        items.put(with_labels(item))
        return lacking


def _set_metadata(item: Item, metadata: Metadata, supersedes: Sequence[str], model: "CalibratedModel | None") -> None:
    """Add the caller's metadata and the system fields of a save. A retired record thereby becomes active again."""
    item.details.pop("_superseded_by", None)
    item.details |= metadata
    item.details["_status"] = "active"
    if agent := VectorMemory.agent():
        item.details["_agent"] = agent
    if supersedes:
        item.details["_supersedes"] = list(supersedes)
    if model:
        item.details["_embed_model"] = model.backend.name


def _batches(ids: list[int]) -> Iterator[list[int]]:
    for start in range(0, len(ids), _BATCH):
        yield ids[start : start + _BATCH]
