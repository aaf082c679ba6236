"""A conversation's stored turns, and a summary of each that is kept in RAM."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from ..store import Collection, Item, has_label
from .alignment import CallStyle, LastCall
from .messages import Message, ParsedMessage, calls_a_tool, is_tool_result, speaker_of, states_a_constraint, text_of

_NOT_NAMES = {"", "user", "assistant", "system", "developer", "tool", "human", "ai"}
# The label of a turn that an edit seems to have replaced. It is out of the history, but search still finds it.
_ASIDE = "aside"
SET_ASIDE = has_label(_ASIDE)


class Turn(msgspec.Struct):
    """One message of a conversation. This is the stored form: add fields, and change none."""

    message: Message
    digest: str
    tokens: int
    # It belongs with the turn before it, as a tool's result does with the call.
    joins: bool
    awaits_result: bool
    # It is pinned, or states a constraint.
    is_kept: bool
    speaker: str
    # Of the call that brought it.
    call_style: CallStyle = ""
    call_messages: int = 0


class TurnSummary(NamedTuple):
    """What ranking and budgeting need to know of a turn."""

    item_id: int
    tokens: int
    joins: bool
    awaits_result: bool
    # Case-folded.
    speaker: str
    is_question: bool
    words: int


def collection_name(conversation_id: str) -> str:
    """The name of the collection that holds a conversation. Names are not encrypted, so it has a hash of the id."""
    return f"conversations/{hashlib.sha256(conversation_id.encode(errors='replace')).hexdigest()[:32]}"


def turn_key(position: int) -> str:
    """The key of a turn's item. Keys sort as positions do."""
    return f"{position:09d}"


class Transcript:
    """A conversation's turns, by position. The methods that take its collection change the store too."""

    def __init__(self, items: Collection) -> None:
        self.turns: list[TurnSummary] = []
        self.digests: list[str] = []
        # Each turn's position, by item id.
        self.positions: dict[int, int] = {}
        # The positions that every result should have.
        self.kept: set[int] = set()
        self.last_call = LastCall()
        # The positions in the last result. They are not stored.
        self.returned: list[int] = []
        # Item ids, by digest.
        self.set_aside: dict[str, int] = {}
        self._turns_by_speaker: Counter[str] = Counter()
        for item in items.find(order="key"):
            turn = msgspec.convert(item.details, Turn)
            if _ASIDE in item.labels:
                self.set_aside[turn.digest] = item.id
            else:
                self._remember(item, turn)
        # That of the collection, when it last agreed with this.
        self.version = items.version

    @property
    def speakers(self) -> set[str]:
        """The speakers' names. Empty unless most turns name one, since "Error: …" looks like a speaker too."""
        if 2 * self._turns_by_speaker[""] > len(self.turns):
            return set()
        return set(self._turns_by_speaker) - _NOT_NAMES

    def exchange_at(self, position: int) -> range:
        """The positions of a turn and of those that it cannot be parted from, such as a tool call and its results."""
        first = position
        while self.turns[first].joins:
            first -= 1
        end = position + 1
        while end < len(self.turns) and self.turns[end].joins:
            end += 1
        return range(first, end)

    def messages(self, items: Collection, positions: Iterable[int]) -> list[Message]:
        """Load the messages at these positions."""
        return [item.details["message"] for item in items.load(self.turns[at].item_id for at in positions)]

    def append(self, items: Collection, new_messages: Iterable[ParsedMessage], call: LastCall) -> None:
        """Store messages as the next turns."""
        for parsed in new_messages:
            if parsed.digest in self.set_aside:
                items.delete([self.set_aside.pop(parsed.digest)])
            message = parsed.message
            text = text_of(message)
            is_result = is_tool_result(message)
            # OpenAI's Responses give each of several calls as an item with no role.
            continues_calls = bool(self.turns) and self.turns[-1].awaits_result and message.get("role") != "assistant"
            turn = Turn(
                message=message,
                digest=parsed.digest,
                tokens=parsed.tokens,
                joins=continues_calls or (is_result and bool(self.turns)),
                awaits_result=calls_a_tool(message) or (continues_calls and not is_result),
                is_kept=states_a_constraint(message),
                speaker=speaker_of(message, text),
                call_style=call.style,
                call_messages=call.messages,
            )
            # The heading is searched with the text, so that the speaker's name finds the turn.
            heading = "" if turn.speaker in text[:100] else turn.speaker
            item = items.put(Item(turn_key(len(self.turns)), text, heading, msgspec.to_builtins(turn)))
            self._remember(item, turn)

    def truncate(self, items: Collection, start: int, *, set_aside: bool) -> "Transcript":
        """Take the turns from `start` on out of the history. Returns the transcript that is left."""
        removed = [turn.item_id for turn in self.turns[start:]]
        if set_aside:
            for item in items.load(removed):
                key = f"{_ASIDE}/{items.cipher.digest(item.details['digest']).hex()}"
                items.put(Item(key, item.text, item.heading, item.details, labels={_ASIDE: [1]}))
        items.delete(removed)
        return Transcript(items)

    def pin(self, items: Collection, positions: Iterable[int]) -> None:
        """Keep these turns in every result from now on."""
        for position in set(positions) - self.kept:
            for item in items.load([self.turns[position].item_id]):
                item.details["is_kept"] = True
                items.put(item)
            self.kept.add(position)

    def _remember(self, item: Item, turn: Turn) -> None:
        """Add a stored turn to what is kept in RAM."""
        position = len(self.turns)
        summary = TurnSummary(
            item_id=item.id,
            tokens=turn.tokens,
            joins=turn.joins,
            awaits_result=turn.awaits_result,
            speaker=turn.speaker.casefold(),
            is_question="?" in item.text[-80:],
            words=len(item.text.split()),
        )
        self.turns.append(summary)
        self.digests.append(turn.digest)
        self.positions[item.id] = position
        self.last_call = LastCall(turn.call_style, turn.call_messages)
        self._turns_by_speaker[summary.speaker] += 1
        if turn.is_kept:
            self.kept.add(position)
