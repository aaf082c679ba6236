"""What delivery keeps in the store, so that it outlasts the daemon.

Each session has a ledger of what it has been given. Cooldowns hold across sessions.
"""

import time
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from ...pipeline.state import short_hash
from ..clock import is_future
from ..notes import Note
from ..store import Item, Transaction
from .triggers import TriggerMatch

_SESSIONS = "sessions"
_KEPT_SESSIONS = 500
# The cooldowns are stored among the ledgers, under an id that no editor's session has.
_COOLDOWNS_KEY = ""
# After this many turns, a semantic trigger may fire again.
_REARM_TURNS = 10


class Cost(NamedTuple):
    """What delivering one note uses up: its trigger matches, and tokens of the budget."""

    note_id: int
    matches: list[TriggerMatch]
    tokens: int


class Ledger(msgspec.Struct):
    """What a session has been given since its context last began. This is the stored form."""

    # 0 for an editor that reports no prompts: each of its events is then a turn.
    turn: int = 0
    turn_name: str = ""
    context_name: str = ""
    # The turn in which each match fired, by `note id:match key`.
    fired: dict[str, int] = {}
    in_this_turn: list[int] = []
    # The notes that the session has asked for and read whole.
    read: list[int] = []
    # A hash of the text that each shared note had. Its id outlasts an edit, which a private note's does not.
    shared_texts: dict[str, str] = {}
    # The keys of the places in the code that have been offered, and of the notices that have been given.
    offered: list[str] = []
    tokens: int = 0
    turn_tokens: int = 0
    # The context was compacted, and the directives have not come back yet.
    directives_pending: bool = msgspec.field(default=False, name="owes_rules")

    def has_fired(self, note_id: int, match: TriggerMatch) -> bool:
        """Whether the match has fired at any time in this context."""
        return _key(note_id, match) in self.fired

    def is_spent(self, note_id: int, match: TriggerMatch) -> bool:
        """Whether the match has fired, and may not fire again yet."""
        turn = self.fired.get(_key(note_id, match))
        if turn is None:
            return False
        is_rearmed = match.is_semantic and self.turn - turn >= _REARM_TURNS
        return not is_rearmed

    def has_seen(self, note_id: int) -> bool:
        """Whether the session has read the note, or been given it for any reason."""
        return note_id in self.read or any(key.startswith(f"{note_id}:") for key in self.fired)

    def follow_edits(self, notes: Iterable[Note]) -> None:
        """Take each shared note whose text has changed for one that the session has not seen."""
        for note in (each for each in notes if each.shared):
            text = short_hash(note.content)
            if self.shared_texts.get(str(note.id), text) != text:
                self.fired = {key: turn for key, turn in self.fired.items() if not key.startswith(f"{note.id}:")}
                self.in_this_turn = [each for each in self.in_this_turn if each != note.id]
                self.read = [each for each in self.read if each != note.id]
            self.shared_texts[str(note.id)] = text

    def begin_turn(self, name: str = "") -> None:
        """Start the next turn, which has a fresh budget."""
        self.turn += 1
        self.turn_name = name
        self.in_this_turn = []
        self.turn_tokens = 0

    def begin_context(self, *, directives_pending: bool) -> None:
        """Forget what has been given, so that every note may arrive again. The turns go on."""
        self.fired = {}
        self.in_this_turn = []
        self.read = []
        self.shared_texts = {}
        self.offered = []
        self.tokens = 0
        self.turn_tokens = 0
        self.directives_pending = directives_pending

    def clear(self) -> None:
        """Start over, as a new session does."""
        self.begin_context(directives_pending=False)
        self.turn = 0
        self.turn_name = ""
        self.context_name = ""

    def charge_session(self, cost: Cost) -> None:
        """Spend the note's matches, and its tokens from the session's budget."""
        for match in cost.matches:
            self.fired[_key(cost.note_id, match)] = self.turn
        self.tokens += cost.tokens

    def charge_turn(self, note_id: int, tokens: int) -> None:
        """Keep the note from arriving again in this turn, and spend tokens from the turn's budget."""
        if self.turn:
            self.in_this_turn.append(note_id)
            self.turn_tokens += tokens

    def charge_offer(self, keys: list[str], tokens: int) -> None:
        """Keep these places or notices from coming again, and spend tokens from both budgets."""
        self.offered += keys
        self.tokens += tokens
        self.turn_tokens += tokens if self.turn else 0


def load_ledger(stored: Transaction, session: str) -> Ledger:
    """The session's ledger. It is empty for a new session, and for a caller with none."""
    item = stored.collection(_SESSIONS).get(session) if session else None
    return msgspec.convert(item.details, Ledger) if item else Ledger()


def save_ledger(stored: Transaction, session: str, ledger: Ledger) -> None:
    """Store the session's ledger, and drop the longest unused ones if there are too many."""
    if not session:
        return
    sessions = stored.collection(_SESSIONS)
    sessions.put(Item(session, "", details=msgspec.to_builtins(ledger)))
    if sessions.count() > _KEPT_SESSIONS:
        sessions.delete(sessions.ids(order="updated", offset=_KEPT_SESSIONS * 4 // 5))


class Cooldowns(NamedTuple):
    """The triggers that rest after firing, in whichever session."""

    # When each may fire again, by `note id:match key`.
    ends: dict[str, float]

    def holds_back(self, note_id: int, match: TriggerMatch) -> bool:
        """Whether the match is in its cooldown. One that began in the future, by a wrong clock, does not count."""
        end = self.ends.get(_key(note_id, match))
        return end is not None and not is_future(end - match.cooldown)


def load_cooldowns(stored: Transaction) -> Cooldowns:
    """The cooldowns that have not ended."""
    item = stored.collection(_SESSIONS).get(_COOLDOWNS_KEY)
    ends = item.details if item else {}
    now = time.time()
    return Cooldowns({key: end for key, end in ends.items() if end > now})


def start_cooldowns(stored: Transaction, costs: list[Cost]) -> None:
    """Start the cooldown of each delivered match that has one."""
    now = time.time()
    started = {
        _key(cost.note_id, match): now + match.cooldown for cost in costs for match in cost.matches if match.cooldown
    }
    if started:
        ends = load_cooldowns(stored).ends | started
        stored.collection(_SESSIONS).put(Item(_COOLDOWNS_KEY, "", details=ends))


def _key(note_id: int, match: TriggerMatch) -> str:
    return f"{note_id}:{match.key}"
