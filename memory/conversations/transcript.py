"""A conversation's stored turns, and an outline of them in RAM."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from ..store import Collection, Item, has_label
from .aligning import LastCall, Style
from .messages import Message, Read, calls_a_tool, is_tool_result, speaker_of, states_a_constraint, text_of

_NO_NAMES = {"", "user", "assistant", "system", "developer", "tool", "human", "ai"}
# A turn that an edit seems to have replaced. It is out of the history, but search still finds it.
_ASIDE = "aside"
SET_ASIDE = has_label(_ASIDE)


class Turn(msgspec.Struct):
    """This is the stored form: add fields, and change none."""

    message: Message
    digest: str
    tokens: int
    # It belongs with the turn before it, as a tool's result does with the call.
    joins: bool
    awaits_result: bool
    is_kept: bool
    speaker: str
    # Of the call that brought it.
    call_style: Style = ""
    call_messages: int = 0


class Outline(NamedTuple):
    item: int
    tokens: int
    joins: bool
    awaits_result: bool
    speaker: str
    asks: bool
    words: int


def collection_name(conversation: str) -> str:
    return f"conversations/{hashlib.sha256(conversation.encode(errors='replace')).hexdigest()[:32]}"


class Transcript:
    def __init__(self, items: Collection) -> None:
        self.digests: list[str] = []
        self.turns: list[Outline] = []
        self.positions: dict[int, int] = {}
        self.kept: set[int] = set()
        self.last_call = LastCall()
        # The positions in the last result. They are not stored.
        self.returned: list[int] = []
        # Item ids, by digest.
        self.set_aside: dict[str, int] = {}
        self._turns_by: Counter[str] = Counter()
        for item in items.find(order="key"):
            turn = msgspec.convert(item.details, Turn)
            if _ASIDE in item.labels:
                self.set_aside[turn.digest] = item.id
            else:
                self._outline(item, turn)
        self.version = items.version

    @property
    def speakers(self) -> set[str]:
        """The speakers' names. Empty unless most turns name one, since "Error: …" looks like a speaker too."""
        return set(self._turns_by) - _NO_NAMES if 2 * self._turns_by[""] <= len(self.turns) else set()

    def append(self, items: Collection, reads: Iterable[Read], call: LastCall) -> None:
        for read in reads:
            if read.digest in self.set_aside:
                items.delete([self.set_aside.pop(read.digest)])
            message, is_open = read.message, bool(self.turns) and self.turns[-1].awaits_result
            text, is_result, calls = text_of(message), is_tool_result(message), calls_a_tool(message)
            # OpenAI's Responses give each of several calls as an item with no role.
            joins = bool(self.turns) and (is_result or (is_open and message.get("role") != "assistant"))
            is_kept = states_a_constraint(message)
            awaits = calls or (is_open and joins and not is_result)
            turn = Turn(message, read.digest, read.tokens, joins, awaits, is_kept, speaker_of(message, text))
            turn.call_style, turn.call_messages = call
            heading = turn.speaker if turn.speaker not in text[:100] else ""
            self._outline(items.put(Item(f"{len(self.turns):09d}", text, heading, msgspec.to_builtins(turn))), turn)

    def truncate(self, items: Collection, start: int, sets_aside: bool) -> "Transcript":
        """Take the turns from `start` on out of the history. Returns the transcript that is left."""
        removed = [turn.item for turn in self.turns[start:]]
        if sets_aside:
            for item in items.load(removed):
                key = f"{_ASIDE}/{items.seal.digest(item.details['digest']).hex()}"
                items.put(Item(key, item.text, item.heading, item.details, {_ASIDE: [1]}))
        items.delete(removed)
        return Transcript(items)

    def pin(self, items: Collection, positions: Iterable[int]) -> None:
        for position in set(positions) - self.kept:
            for item in items.load([self.turns[position].item]):
                item.details["is_kept"] = True
                items.put(item)
            self.kept.add(position)

    def unit(self, position: int) -> range:
        """The turn with whatever it cannot be parted from."""
        first, end = position, position + 1
        while self.turns[first].joins:
            first -= 1
        while end < len(self.turns) and self.turns[end].joins:
            end += 1
        return range(first, end)

    def messages(self, items: Collection, positions: Iterable[int]) -> list[Message]:
        return [item.details["message"] for item in items.load(self.turns[at].item for at in positions)]

    def _outline(self, item: Item, turn: Turn) -> None:
        position, speaker = len(self.turns), turn.speaker.casefold()
        asks, words = "?" in item.text[-80:], len(item.text.split())
        self.turns.append(Outline(item.id, turn.tokens, turn.joins, turn.awaits_result, speaker, asks, words))
        self.digests.append(turn.digest)
        self.last_call = LastCall(turn.call_style, turn.call_messages)
        self.positions[item.id] = position
        self._turns_by[speaker] += 1
        self.kept |= {position} if turn.is_kept else set()
