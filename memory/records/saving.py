"""Saving records."""

import contextlib
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from ...pipeline.errors import VectrError
from ..recall import put_vector
from ..store import Collection, Item
from . import settings
from .errors import ConflictError
from .filtering import ACTIVE
from .record import Metadata, content_hash, time_fields, touched
from .records import Records, existing

if TYPE_CHECKING:
    import numpy as np

    from ..recall import Meaning

# A larger batch is embedded by the workers.
_INLINE_TEXTS = 32
# Against a typical restatement, which is 1.
NEAR_DUPLICATE = 0.9
_MOST_REPORTED = 3
_CATCH_UP_SECONDS = 10

OnSimilar = Literal["warn", "skip", "error"]


class Similar(NamedTuple):
    record: Item
    cosine: float


@dataclass
class Saved:
    # With `skipped`, that of the record which is there.
    id: str
    outcome: Literal["saved", "refreshed", "skipped"]
    similar: list[Similar] = field(default_factory=list)
    # Whether every active record had a vector to compare its own with.
    was_compared: bool = True


def save(
    records: Records,
    texts: list[tuple[str, Metadata]],
    supersedes: Sequence[str] = (),
    allow_duplicate: bool = False,
    on_similar: OnSimilar = "warn",
) -> list[Saved]:
    """All of them, or none."""
    meaning, vectors, is_guarded = None, [], on_similar != "warn"
    with contextlib.suppress(VectrError):  # Vectors can come later.
        if is_guarded and records.memory.loader.load():
            records.memory.catch_up(records.stored_name, _CATCH_UP_SECONDS)
        if (len(texts) <= _INLINE_TEXTS or is_guarded) and (meaning := records.memory.loader()):
            vectors = list(meaning.embed_documents([text for text, _ in texts]))
    was_compared = bool(vectors) and not (is_guarded and records.vectors_owed())
    earlier = _similar_among(meaning, vectors) if meaning and vectors else [{}] * len(texts)
    with records.reading() as items:
        alike = [_similar(records, items, meaning, each, supersedes) for each in vectors if meaning] or [[]] * len(
            texts
        )
    with records.writing() as items:
        outdated, outcomes, added = existing(items, list(supersedes)), [], dict[int, Item]()
        for position, (text, metadata) in enumerate(texts):
            twins = [] if allow_duplicate else items.with_text(text)
            twin = next((each for each in twins if each.key not in supersedes), None)
            in_batch = [Similar(added[at], cosine) for at, cosine in earlier[position].items() if at in added]
            similar = [] if twin or allow_duplicate else [*alike[position], *in_batch][:_MOST_REPORTED]
            if similar and on_similar == "error":
                found = f"a similar record exists: {similar[0].record.key}"
                found = found if alike[position] else f"text {position + 1} is similar to an earlier one"
                raise ConflictError(f"{found} ({similar[0].cosine:.3f})")
            if similar and on_similar == "skip":
                outcomes.append(Saved(similar[0].record.key, "skipped", similar))
                continue
            record = _filled(twin or _new(records, items, text, allow_duplicate), metadata, supersedes, meaning)
            items.put(touched(record))
            if meaning and vectors and not twin:
                put_vector(items, record, meaning.fingerprint, vectors[position])
                # The chunks of one text overlap by design.
                added |= {} if "_group_id" in metadata else {position: record}
            outcomes.append(Saved(record.key, "refreshed" if twin else "saved", similar, was_compared))
        for old in outdated if outcomes[0].outcome != "skipped" else []:
            old.details |= {"_status": "superseded", "_superseded_by": outcomes[0].id}
            items.put(touched(old))
    return outcomes


def _new(records: Records, items: Collection, text: str, allow_duplicate: bool) -> Item:
    key, now = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{records.name}:{content_hash(text)}")), time.time()
    # Ids are readable, so under encryption this one would let anyone confirm a guess of the text.
    is_random = allow_duplicate or items.seal.key_check or items.get(key)
    return Item(str(uuid.uuid4()) if is_random else key, text, details=time_fields("created", now), created=now)


def _filled(record: Item, metadata: Metadata, supersedes: Sequence[str], meaning: "Meaning | None") -> Item:
    """Saving a retired record's text again brings it back."""
    record.details.pop("_superseded_by", None)
    system = {
        "_agent": settings.agent(),
        "_supersedes": list(supersedes),
        "_embed_model": meaning and meaning.model.name,
    }
    record.details |= metadata | {"_status": "active"} | {key: value for key, value in system.items() if value}
    return record


def _similar_among(meaning: "Meaning", vectors: list["np.ndarray"]) -> list[dict[int, float]]:
    """For each, the positions of the first near duplicates before it, with their cosines."""
    import numpy as np

    rows, least = np.array(vectors), settings.dedupe_cosine()
    if least is None:
        rows, least = np.array(list(map(meaning.resembling, vectors))), NEAR_DUPLICATE / meaning.restating
    near = (np.flatnonzero(rows[:at] @ row >= least)[:_MOST_REPORTED].tolist() for at, row in enumerate(rows))
    return [{at: min(1, float(vectors[at] @ own)) for at in each} for own, each in zip(vectors, near, strict=True)]


def _similar(
    records: Records, items: Collection, meaning: "Meaning", vector: "np.ndarray", besides: Sequence[str]
) -> list[Similar]:
    nearest = records.memory.recall.resembling(items, meaning, vector, ACTIVE, _MOST_REPORTED + len(besides))
    least = settings.dedupe_cosine()
    near = {
        item: cosine for item, like, cosine in nearest if (like >= NEAR_DUPLICATE if least is None else cosine >= least)
    }
    return [Similar(each, min(1, near[each.id])) for each in items.load(near) if each.key not in besides]
