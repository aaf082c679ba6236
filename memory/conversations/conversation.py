"""Storing a conversation's turns, and choosing those for the next request."""

import itertools
import threading
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from cachetools import LRUCache

from ..audit import audit
from ..memory import Memory
from ..recall import Query
from ..store import Collection
from .aligning import LastCall, align, style_of
from .messages import Message, MessageError, Read, is_system, is_tool_result, read_messages, text_of
from .ranking import ranked_turns, with_turns_set_aside
from .speakers import put_to_the_speaker
from .transcript import Transcript, collection_name

_transcripts: LRUCache[str, Transcript] = LRUCache(64)
# Transcripts are changed in place. The model runs outside this lock.
_using_transcripts = threading.RLock()


class Limits(NamedTuple):
    top_k: int = 5
    recent: int = 6
    max_tokens: int | None = None


class Conversation:
    def __init__(self, memory: Memory, conversation: str, embedding_seconds: float = float("inf")) -> None:
        """Vectors that take longer than `embedding_seconds` are left to the workers."""
        self._memory = memory
        self._name = collection_name(conversation)
        self._seconds = embedding_seconds

    def compact(self, messages: Any, limits: Limits, pinned: Iterable[int] = ()) -> list[Any]:
        return self.compact_read(read_messages(messages), limits, pinned)

    def compact_read(self, reads: list[Read], limits: Limits, pinned: Iterable[int] = ()) -> list[Any]:
        prompt = list(itertools.takewhile(lambda read: is_system(read.message), reads))
        given, pins = reads[len(prompt) :], [_checked_index(at, len(reads)) - len(prompt) for at in pinned]
        pins += [at for at, read in enumerate(given) if read.is_pinned]
        if not given:
            return [read.original for read in prompt]
        places = self._store(given, [at for at in pins if at >= 0])
        self._memory.catch_up(self._name, self._seconds)
        query = self._query_of(given, places) if limits.top_k else None
        room = limits.max_tokens and limits.max_tokens - sum(read.tokens for read in prompt)
        with _using_transcripts, self._memory.store.reading() as stored:
            transcript = self._transcript(items := stored.collection(self._name, searchable=True))
            if places[-1] >= len(transcript.turns):
                raise MessageError("Another caller has changed this conversation meanwhile. Try again.")
            chosen = transcript.returned = self._chosen(items, transcript, query, places[-1], limits, room)
            own = _originals(given, places, chosen)
            absent = [at for at in chosen if at not in own]
            own |= dict(zip(absent, transcript.messages(items, absent), strict=True))
        return [*(read.original for read in prompt), *(own[at] for at in chosen)]

    def search(self, text: str, limit: int) -> list[Message]:
        """Best first."""
        self._memory.catch_up(self._name, self._seconds)
        with _using_transcripts, self._memory.store.reading() as stored:
            speakers = self._transcript(stored.collection(self._name, searchable=True)).speakers
        query = self._memory.recall.query(put_to_the_speaker(text, speakers))._replace(text=text)
        with _using_transcripts, self._memory.store.reading() as stored:
            transcript = self._transcript(items := stored.collection(self._name, searchable=True))
            ranked = ranked_turns(self._memory.recall, items, transcript, query, limit, len(transcript.turns))
            found = [transcript.turns[at].item for at in ranked[:limit]]
            if transcript.set_aside:
                found = with_turns_set_aside(self._memory.recall, items, query, found, limit)
            return [item.details["message"] for item in items.load(found)]

    def forget(self) -> int:
        with self._memory.store.writing() as stored, _using_transcripts:
            _transcripts.pop(self._name, None)
            count = items.erase_all() if (items := stored.collection(self._name)).id else 0
        audit("conversation_forget", turns=count)
        return count

    def _transcript(self, items: Collection) -> Transcript:
        known = _transcripts.get(self._name)
        if known is None or known.version != items.version:
            known = _transcripts[self._name] = Transcript(items)
        return known

    def _store(self, given: list[Read], pins: list[int]) -> Sequence[int]:
        """Returns the position of each."""
        with self._memory.store.writing() as stored, _using_transcripts:
            transcript = self._transcript(items := stored.collection(self._name, searchable=True))
            del _transcripts[self._name]  # It is put back only if all goes well.
            alignment = align(transcript.digests, given, transcript.last_call, transcript.returned)
            call = LastCall(style_of(alignment, len(transcript.turns)), len(given))
            known, new = alignment.known, given[len(alignment.known) :]
            if alignment.replaced_from is not None:
                transcript = transcript.truncate(items, alignment.replaced_from, sets_aside=not alignment.is_certain)
            added = range(len(transcript.turns), len(transcript.turns) + len(new))
            places = range(added.stop) if isinstance(known, range) else [*known, *added]
            transcript.append(items, new, call)
            transcript.pin(items, (places[at] for at in pins))
            transcript.version, _transcripts[self._name] = items.version, transcript
        if new:
            audit("conversation_store", turns=len(new))
        return places

    def _query_of(self, given: list[Read], places: Sequence[int]) -> Query:
        """In a run of tool calls, the question is still the user's last."""
        is_question = (m.get("role") == "user" and not is_tool_result(m) for m in (r.message for r in reversed(given)))
        at = len(given) - 1 - next((back for back, is_it in enumerate(is_question) if is_it), 0)
        text, meaning = text_of(given[at].message), self._memory.loader()
        if meaning and meaning.is_symmetric:
            with self._memory.store.reading() as stored:
                items = stored.collection(self._name)
                item = items.get(f"{places[at]:09d}")
                vector = item and self._memory.recall.vectors(items, meaning).vector(item.id)
            if vector is not None:
                return Query(text, meaning, vector)
        return self._memory.recall.query(text)

    def _chosen(
        self,
        items: Collection,
        transcript: Transcript,
        query: Query | None,
        last: int,
        limits: Limits,
        room: int | None,
    ) -> list[int]:
        """The current turn; then, while they fit, constraints and pins, recent turns, and relevant ones."""
        chosen: set[int] = set()

        def take(position: int, at_any_cost: bool = False) -> bool:
            nonlocal room
            unit = [at for at in transcript.unit(position) if at <= last and at not in chosen]
            cost = sum(transcript.turns[at].tokens for at in unit)
            if room is not None and unit and cost > room and not at_any_cost:
                return False
            room = None if room is None else room - cost
            chosen.update(unit)
            return True

        take(last, at_any_cost=True)
        current = min(chosen)
        for position in sorted(transcript.kept, reverse=True):
            take(position)
        recent = list(itertools.takewhile(take, range(current - 1, max(-1, current - 1 - limits.recent), -1)))
        end = transcript.unit(recent[-1]).start if recent else current
        ranked = ranked_turns(self._memory.recall, items, transcript, query, limits.top_k, end) if query and end else []
        list(itertools.islice(filter(take, (at for at in ranked if at not in chosen)), limits.top_k))
        return sorted(chosen)


def _originals(given: list[Read], places: Sequence[int], chosen: list[int]) -> dict[int, Any]:
    """The caller's own message for each chosen position that it passed. `places` rise."""
    indices = {at: bisect_left(places, at) for at in chosen}
    return {at: given[index].original for at, index in indices.items() if places[index] == at}


def _checked_index(index: int, count: int) -> int:
    if not (isinstance(index, int) and -count <= index < count):
        raise MessageError(f"pinned names message {index!r}, and there are {count}.")
    return index % count
