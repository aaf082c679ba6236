"""From a moment to what is injected, and its entry in the session's ledger."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec

from ...pipeline.errors import VectrError
from ...pipeline.workspace import CHARS_PER_TOKEN
from ..anchors import Inspection
from ..notes import Note, Notebook, NoteText
from .evaluation import Cue
from .ledger import (
    SESSION_TOKENS,
    TURN_TOKENS,
    Charge,
    Ledger,
    is_cooling_down,
    load_cooldowns,
    load_ledger,
    save_ledger,
    start_cooldowns,
)
from .matching import Matcher
from .moment import Moment
from .packing import Framing, Parcel, for_editors, pack
from .timeline import record_deliveries

# Under the smallest cap of any editor, with room for the lines around the notes.
_MOST_CHARS = 7_400
_FRAME_CHARS = 200

Due = list[tuple[Note, list[Cue]]]


@dataclass
class Channel:
    """How a surface takes notes."""

    session: str = ""
    framing: Framing = for_editors
    most_chars: int = _MOST_CHARS
    most_notes: int = 200
    carries_rules: bool = True
    # When False, nothing is entered in the ledger until `charge` is called.
    charges: bool = True
    # After this the caller has stopped listening, and what it misses must stay due.
    deadline: float = float("inf")


@dataclass
class Delivery:
    parcels: list[Parcel] = field(default_factory=list)
    # Due, but over the budget. They stay due.
    waiting: list[Note] = field(default_factory=list)
    opens_context: bool = False

    @property
    def text(self) -> str:
        if not self.parcels:
            return ""
        rest = ", ".join(f"#{note.id}" for note in self.waiting[:12]) + ", …" * (len(self.waiting) > 12)
        ending = [f"({len(self.waiting)} more did not fit; vectr_recall has them: {rest})"] if self.waiting else []
        return "\n\n".join(
            [f"# Triggered Memory ({len(self.parcels)} fired)", *(p.text for p in self.parcels), *ending]
        )


def held_back(note: Note, cues: list[Cue], ledger: Ledger, cooldowns: dict[str, float]) -> str:
    """Why the ledger keeps back a note that applies."""
    if note.id in ledger.read:
        return "this session has already read it"
    if note.id in ledger.in_this_turn:
        return "it has already arrived in this turn"
    unspent = [cue for cue in cues if not ledger.is_spent(note.id, cue)]
    if not unspent or (
        cues[0].key == "related" and ledger.has_had(note.id) and f"{note.id}:related" not in ledger.fired
    ):
        return "it has already arrived in this session"
    return "it is in its cooldown" if all(is_cooling_down(note.id, cue, cooldowns) for cue in unspent) else ""


def choose(
    moment: Moment, applying: Due, ledger: Ledger, cooldowns: dict[str, float], text: NoteText, channel: Channel
) -> Delivery:
    """It changes nothing."""
    due = [
        (note, sorted(cues, key=lambda cue: ledger.is_spent(note.id, cue)))
        for note, cues in applying
        if (channel.carries_rules or note.kind != "directive") and not held_back(note, cues, ledger, cooldowns)
    ]
    opens_context = not moment.events.isdisjoint(("session-start", "post-compaction"))
    tokens = SESSION_TOKENS - ledger.tokens
    tokens = tokens if opens_context else min(tokens, TURN_TOKENS - ledger.turn_tokens)
    room = min(channel.most_chars, tokens * CHARS_PER_TOKEN - _FRAME_CHARS)
    parcels = pack(due[: channel.most_notes], room, text, channel.framing)
    return Delivery(parcels, [note for note, _ in due[len(parcels) :]], opens_context)


def deliver(notebook: Notebook, moment: Moment, channel: Channel, surface: str) -> Delivery:
    store, text = notebook.memory.store, NoteText(Inspection(notebook.checkout))
    with store.reading() as stored:
        ledger, cooldowns = load_ledger(stored, channel.session), load_cooldowns(stored)
    if ledger.owes_rules and channel.carries_rules:
        moment.events |= {"session-start", "post-compaction"}
    applying = Matcher(notebook, moment, text.inspection).applying()
    # The first choice reads the anchors' files, which must not happen under the write lock.
    delivery = choose(moment, applying, ledger, cooldowns, text, channel)
    if not channel.charges or not (delivery.parcels or ledger.owes_rules):
        return delivery
    # With a full disk, a note that arrives twice is better than one that never does.
    with contextlib.suppress(VectrError), store.writing(durable=False) as stored:
        ledger = load_ledger(stored, channel.session)
        delivery = choose(moment, applying, ledger, load_cooldowns(stored), text, channel)
        if time.time() < channel.deadline:
            charges = [parcel.charge for parcel in delivery.parcels]
            _enter(ledger, charges, delivery.opens_context)
            save_ledger(stored, channel.session, ledger)
            start_cooldowns(stored, charges)
            record_deliveries(stored, channel.session, surface, charges)
    return delivery


def charge(notebook: Notebook, surface: str, session: str, charges: list[Charge], opens_context: bool = False) -> None:
    with notebook.memory.store.writing(durable=False) as stored:
        _enter(ledger := load_ledger(stored, session), charges, opens_context)
        save_ledger(stored, session, ledger)
        start_cooldowns(stored, charges)
        record_deliveries(stored, session, surface, charges)


def _enter(ledger: Ledger, charges: list[Charge], opens_context: bool) -> None:
    ledger.owes_rules &= not opens_context
    for each in charges:
        ledger.charge(each, counts_for_turn=not opens_context)


def update_ledger(notebook: Notebook, session: str, change: Callable[[Ledger], Ledger | None]) -> None:
    """`change` alters the ledger or returns another. A store that cannot be written to stops no delivery."""
    if not session:
        return
    with contextlib.suppress(VectrError), notebook.memory.store.writing(durable=False) as stored:
        ledger = load_ledger(stored, session)
        before = msgspec.json.encode(ledger)
        if msgspec.json.encode(ledger := change(ledger) or ledger) != before:
            save_ledger(stored, session, ledger)


def begin_turn(notebook: Notebook, session: str, name: str = "") -> bool:
    """Whether it is new. One with the last turn's name is that turn still."""
    with notebook.memory.store.reading() as stored:
        is_new = not name or load_ledger(stored, session).turn_name != name
    if is_new:
        update_ledger(notebook, session, lambda ledger: ledger.begin_turn(name))
    return is_new


def count_as_read(notebook: Notebook, session: str, notes: list[int]) -> None:
    update_ledger(
        notebook, session, lambda ledger: msgspec.structs.replace(ledger, read=sorted({*ledger.read, *notes}))
    )
