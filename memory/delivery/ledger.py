"""What a session has been given since its context last began. It is in the store, so it outlasts the daemon."""

import time
from typing import NamedTuple

import msgspec

from ..clock import is_future
from ..store import Item, Transaction
from .evaluation import Cue

SESSION_TOKENS = 8_000
TURN_TOKENS = 500
_REARM_TURNS = 10
_KEPT_SESSIONS = 500
_SESSIONS = "sessions"
# Cooldowns hold across sessions. No editor's session has this id.
_COOLDOWNS = ""


class Charge(NamedTuple):
    note: int
    cues: list[Cue]
    tokens: int


class Ledger(msgspec.Struct):
    # 0 for an editor that reports no prompts: each of its moments is then a turn.
    turn: int = 0
    turn_name: str = ""
    context_name: str = ""
    # The turn in which each `note:cue` was spent.
    fired: dict[str, int] = {}
    in_this_turn: list[int] = []
    # Those that the session has read whole, by asking.
    read: list[int] = []
    tokens: int = 0
    turn_tokens: int = 0
    # Its context was compacted, and the standing rules have not come back yet.
    owes_rules: bool = False

    def after_compaction(self) -> "Ledger":
        return Ledger(self.turn, self.turn_name, self.context_name, owes_rules=True)

    def begin_turn(self, name: str = "") -> None:
        self.turn, self.turn_name, self.in_this_turn, self.turn_tokens = self.turn + 1, name, [], 0

    def is_spent(self, note: int, cue: Cue) -> bool:
        turn = self.fired.get(f"{note}:{cue.key}")
        return turn is not None and not (cue.is_semantic and self.turn - turn >= _REARM_TURNS)

    def has_had(self, note: int) -> bool:
        return note in self.read or any(key.startswith(f"{note}:") for key in self.fired)

    def charge(self, charge: Charge, counts_for_turn: bool) -> None:
        self.fired |= {f"{charge.note}:{cue.key}": self.turn for cue in charge.cues}
        self.tokens += charge.tokens
        if self.turn:
            self.in_this_turn.append(charge.note)
            self.turn_tokens += charge.tokens * counts_for_turn


def load_ledger(stored: Transaction, session: str) -> Ledger:
    item = stored.collection(_SESSIONS).get(session) if session else None
    return msgspec.convert(item.details, Ledger) if item else Ledger()


def save_ledger(stored: Transaction, session: str, ledger: Ledger) -> None:
    if session:
        sessions = stored.collection(_SESSIONS)
        sessions.put(Item(session, "", details=msgspec.to_builtins(ledger)))
        if sessions.count() > _KEPT_SESSIONS:
            sessions.delete(sessions.ids(order="updated", offset=_KEPT_SESSIONS * 4 // 5))


def load_cooldowns(stored: Transaction) -> dict[str, float]:
    """When each `note:cue` that is resting may fire again."""
    item = stored.collection(_SESSIONS).get(_COOLDOWNS)
    return {key: until for key, until in item.details.items() if until > time.time()} if item else {}


def is_cooling_down(note: int, cue: Cue, cooldowns: dict[str, float]) -> bool:
    until = cooldowns.get(f"{note}:{cue.key}")
    return until is not None and not is_future(until - cue.cooldown)


def start_cooldowns(stored: Transaction, charges: list[Charge]) -> None:
    started = {
        f"{each.note}:{cue.key}": time.time() + cue.cooldown for each in charges for cue in each.cues if cue.cooldown
    }
    if started:
        stored.collection(_SESSIONS).put(Item(_COOLDOWNS, "", details=load_cooldowns(stored) | started))
