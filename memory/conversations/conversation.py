"""Storing a conversation's turns, and choosing those for the next request."""

import itertools
import math
import sys
import threading
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from cachetools import LRUCache

from ...pipeline.budget import Budget
from ...pipeline.embedding import EmbeddingModel, ModelChoice
from ..audit import audit
from ..location import user_store
from ..memory import Memory
from ..recall import ModelLoader, RecallQuery
from ..store import Collection, Transaction
from .alignment import LastCall, align, style_of
from .messages import Message, MessageError, ParsedMessage, is_system, is_tool_result, parse_messages, text_of
from .ranking import in_second_person, merge_turns_set_aside, rank_turns
from .transcript import Transcript, collection_name, turn_key

# By collection name.
_transcripts: LRUCache[str, Transcript] = LRUCache(64)
# Transcripts are changed in place. The model runs outside this lock.
_transcripts_lock = threading.RLock()


class Limits(NamedTuple):
    """How much of a conversation goes into a request."""

    # Earlier turns that are brought back for being relevant.
    top_k: int = 5
    # Turns just before the current one.
    recent: int = 6
    max_tokens: int | None = None


_DEFAULT_LIMITS = Limits()


class ConversationMemory:
    """Keeps every turn of one conversation in the user's store. It needs no daemon."""

    def __init__(
        self,
        id: str,
        top_k: int = _DEFAULT_LIMITS.top_k,
        recent: int = _DEFAULT_LIMITS.recent,
        max_tokens: int | None = None,
    ) -> None:
        if not isinstance(id, str) or not id.strip():
            raise ValueError("id must be a string that is not empty.")
        if max_tokens is not None:
            _check_whole_number("max_tokens", max_tokens, lowest=1)
        _check_whole_number("top_k", top_k, lowest=0)
        _check_whole_number("recent", recent, lowest=0)
        self._limits = Limits(top_k, recent, max_tokens)
        self._conversation = Conversation(_shared_memory(user_store(), EmbeddingModel.for_memory().choice), id)

    def compact(self, messages: Sequence[Any], pinned: Iterable[int] = ()) -> list[Any]:
        """Store what is new, and return the messages for the next request. `pinned` holds indices of `messages`."""
        return self._conversation.compact(messages, self._limits, pinned)

    def search(self, query: str, limit: int = 10) -> list[dict[str, Any]]:
        """The stored turns that best fit the query, best first."""
        if not isinstance(query, str) or not query.strip():
            raise ValueError("query must be a string that is not empty.")
        _check_whole_number("limit", limit, lowest=1)
        return self._conversation.search(query.encode(errors="replace").decode(), limit)

    def forget(self) -> int:
        """Erase the conversation. Returns how many turns it had."""
        return self._conversation.forget()


class Conversation:
    """One conversation in a given store. `ConversationMemory` and the REST routes both work through it."""

    def __init__(self, memory: Memory, conversation_id: str, embedding_seconds: float = math.inf) -> None:
        """Vectors that take longer than `embedding_seconds` are left to the workers."""
        self._memory = memory
        self.collection_name = collection_name(conversation_id)
        self._embedding_seconds = embedding_seconds

    def compact(self, messages: Any, limits: Limits, pinned: Iterable[int] = ()) -> list[Any]:
        """Store what is new, and return the messages for the next request.

        Leading system messages are not stored, and always come back.
        """
        parsed = parse_messages(messages)
        system = list(itertools.takewhile(lambda each: is_system(each.message), parsed))
        system_messages = [each.original for each in system]
        given = parsed[len(system) :]
        pins = [_checked_index(index, len(parsed)) - len(system) for index in pinned]
        pins += [index for index, each in enumerate(given) if each.is_pinned]
        if not given:
            return system_messages

        positions = self._store(given, [index for index in pins if index >= 0])
        self._memory.catch_up(self.collection_name, self._embedding_seconds)
        query = self._query_for(given, positions) if limits.top_k else None
        tokens = Budget(limits.max_tokens or sys.maxsize)
        tokens.spend(sum(each.tokens for each in system))

        with _transcripts_lock, self._memory.store.reading() as stored:
            items, transcript = self._open(stored)
            if positions[-1] >= len(transcript.turns):
                raise MessageError("Another caller has changed this conversation meanwhile. Try again.")
            chosen = self._choose(items, transcript, query, positions[-1], limits, tokens)
            transcript.returned = chosen
            by_position = _callers_own(given, positions, chosen)
            missing = [position for position in chosen if position not in by_position]
            by_position.update(zip(missing, transcript.messages(items, missing), strict=True))
        return [*system_messages, *(by_position[position] for position in chosen)]

    def search(self, text: str, limit: int) -> list[Message]:
        """The stored turns that best match a query, best first."""
        recall = self._memory.recall
        self._memory.catch_up(self.collection_name, self._embedding_seconds)
        with _transcripts_lock, self._memory.store.reading() as stored:
            _, transcript = self._open(stored)
            speakers = transcript.speakers
        # Only the vector comes from the rewritten question. Lexical search needs the speaker's name.
        query = recall.query(in_second_person(text, speakers))._replace(text=text)
        with _transcripts_lock, self._memory.store.reading() as stored:
            items, transcript = self._open(stored)
            ranked = rank_turns(recall, items, transcript, query, limit, end=len(transcript.turns))
            found = [transcript.turns[position].item_id for position in ranked[:limit]]
            if transcript.set_aside:
                found = merge_turns_set_aside(recall, items, query, found, limit)
            return [item.details["message"] for item in items.load(found)]

    def forget(self) -> int:
        """Erase the conversation. Returns how many turns it had."""
        with self._memory.store.writing() as stored, _transcripts_lock:
            _transcripts.pop(self.collection_name, None)
            items = stored.collection(self.collection_name)
            count = items.erase_all() if items.id else 0
        audit("conversation_forget", turns=count)
        return count

    def _open(self, stored: Transaction) -> tuple[Collection, Transcript]:
        """The conversation's items, and its transcript, which is cached while they do not change. Hold the lock."""
        items = stored.collection(self.collection_name, searchable=True)
        transcript = _transcripts.get(self.collection_name)
        if transcript is None or transcript.version != items.version:
            transcript = Transcript(items)
            _transcripts[self.collection_name] = transcript
        return items, transcript

    def _store(self, given: list[ParsedMessage], pins: list[int]) -> Sequence[int]:
        """Store those of the messages that are new, and pin some by index. Returns the position of each message."""
        with self._memory.store.writing() as stored, _transcripts_lock:
            items, transcript = self._open(stored)
            del _transcripts[self.collection_name]  # It is put back only if all goes well.
            alignment = align(transcript.digests, given, transcript.last_call, transcript.returned)
            this_call = LastCall(style_of(alignment, len(transcript.turns)), len(given))
            if alignment.replaced_from is not None:
                transcript = transcript.truncate(items, alignment.replaced_from, set_aside=not alignment.is_certain)

            new = given[len(alignment.known) :]
            added = range(len(transcript.turns), len(transcript.turns) + len(new))
            # A range stands for the whole history, which may be too long to list at every call.
            positions = range(added.stop) if isinstance(alignment.known, range) else [*alignment.known, *added]
            transcript.append(items, new, this_call)
            transcript.pin(items, (positions[index] for index in pins))
            transcript.version = items.version
            _transcripts[self.collection_name] = transcript
        if new:
            audit("conversation_store", turns=len(new))
        return positions

    def _query_for(self, given: list[ParsedMessage], positions: Sequence[int]) -> RecallQuery:
        """The query that finds earlier turns: the last thing that the user asked."""
        index = _last_user_turn(given)
        text = text_of(given[index].message)
        model = self._memory.loader()
        # Where the model embeds queries and documents alike, the turn's stored vector will do.
        if model and model.is_symmetric:
            with self._memory.store.reading() as stored:
                items = stored.collection(self.collection_name)
                item = items.get(turn_key(positions[index]))
                vector = self._memory.recall.vectors(items, model).vector(item.id) if item else None
            if vector is not None:
                return RecallQuery(text, model, vector)
        return self._memory.recall.query(text)

    def _choose(
        self,
        items: Collection,
        transcript: Transcript,
        query: RecallQuery | None,
        last: int,
        limits: Limits,
        tokens: Budget,
    ) -> list[int]:
        """The positions for the next request, whose last turn is at `last`.

        That turn is always among them. Then come, while they fit, constraints and pins, recent turns and relevant ones.
        """
        context = _RequestContext(transcript, last, tokens)
        for position in sorted(transcript.kept, reverse=True):
            context.try_add(position)

        recent_start = context.current_start
        for position in reversed(range(max(0, recent_start - limits.recent), recent_start)):
            if not context.try_add(position):
                break
            recent_start = transcript.exchange_at(position).start

        if query and recent_start:
            relevant = 0
            for position in rank_turns(self._memory.recall, items, transcript, query, limits.top_k, end=recent_start):
                if position not in context.positions and context.try_add(position):
                    relevant += 1
                    if relevant == limits.top_k:
                        break
        return sorted(context.positions)


class _RequestContext:
    """The turns that are chosen for one request so far. It starts with the current turn, whether or not that fits."""

    def __init__(self, transcript: Transcript, last: int, tokens: Budget) -> None:
        self._transcript = transcript
        self._last = last
        self._tokens = tokens
        self.positions: set[int] = set()
        current = self._missing_from_exchange(last)
        tokens.spend(self._cost(current))
        self.positions.update(current)
        self.current_start = current[0]

    def try_add(self, position: int) -> bool:
        """Add a turn with the rest of its exchange, if they fit. Returns whether they did."""
        missing = self._missing_from_exchange(position)
        if missing and not self._tokens.try_spend(self._cost(missing)):
            return False
        self.positions.update(missing)
        return True

    def _missing_from_exchange(self, position: int) -> list[int]:
        exchange = self._transcript.exchange_at(position)
        return [each for each in exchange if each <= self._last and each not in self.positions]

    def _cost(self, positions: list[int]) -> int:
        return sum(self._transcript.turns[position].tokens for position in positions)


@lru_cache(maxsize=4)
def _shared_memory(folder: Path, _choice: ModelChoice) -> Memory:
    """One `Memory` for each store and model, so that conversations share the loaded model."""
    return Memory(folder, ModelLoader(waits=True, downloads=True))


def _last_user_turn(given: list[ParsedMessage]) -> int:
    """The index of the last message that the user wrote, which tool calls may follow. With none, of the last one."""
    for index in reversed(range(len(given))):
        message = given[index].message
        if message.get("role") == "user" and not is_tool_result(message):
            return index
    return len(given) - 1


def _callers_own(given: list[ParsedMessage], positions: Sequence[int], chosen: list[int]) -> dict[int, Any]:
    """The caller's own object for each chosen turn that it has passed, by position. `positions` is sorted."""
    own = {}
    for position in chosen:
        index = bisect_left(positions, position)
        if positions[index] == position:
            own[position] = given[index].original
    return own


def _checked_index(index: int, count: int) -> int:
    """An index into `count` messages, which may count from the end, as one from the start."""
    if not (isinstance(index, int) and -count <= index < count):
        raise MessageError(f"pinned names message {index!r}, and there are {count}.")
    return index % count


def _check_whole_number(name: str, value: Any, lowest: int) -> None:
    if type(value) is not int or value < lowest:
        raise ValueError(f"{name} must be a whole number, {lowest} or more.")
