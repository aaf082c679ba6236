"""Selecting what to deliver: a pure choice over an event, its notes, a ledger and a budget.

Nothing here reads a file or the store, or changes its arguments.
"""

import math
from dataclasses import KW_ONLY, dataclass
from functools import partial

from ...pipeline.budget import CHARS_PER_TOKEN, Budget
from .ledger import Cooldowns, Ledger
from .render import Delivery, NoteForms, RenderedNote, Style
from .settings import DeliverySettings
from .triggers import RELATED_TO_PROMPT, Event, TriggeredNote

SESSION_TOKENS = 8_000
TURN_TOKENS = 500
BUDGET_USED_UP = "the budget is used up"
# The lines around the notes, and the blank line after each note.
_FRAME_CHARS = 200
_SEPARATOR_CHARS = 2


@dataclass(frozen=True)
class Channel:
    """How one surface takes notes. The defaults suit an editor's hook."""

    # Its name in the timeline and the audit log.
    surface: str
    _: KW_ONLY
    style: Style = "editor"
    # Under the smallest cap of any editor, with room for the lines around the notes.
    max_chars: int = 7_400
    max_notes: int = 200
    carries_directives: bool = True
    # When False, the notes stay due until `Deliverer.confirm` is called, if it ever is.
    is_recorded: bool = True
    # After this time the caller has stopped listening, and what it misses must stay due.
    deadline: float = math.inf

    @classmethod
    def for_proxy(cls, *, deferred: bool) -> "Channel":
        """The proxy's channel. With `deferred`, it confirms later that the notes did arrive."""
        return cls(
            "proxy",
            style="proxy",
            max_chars=DeliverySettings.proactive_chars(),
            max_notes=DeliverySettings.proactive_items(),
            carries_directives=not DeliverySettings.exclude_directives(),
            is_recorded=not deferred,
        )

    @classmethod
    def beside_code(cls, *, is_recorded: bool) -> "Channel":
        """The channel of a tool's reply, through which editors with no hooks meet the notes on the code shown."""
        return cls("beside-code", style="mention", max_notes=5, is_recorded=is_recorded)

    @property
    def only_mentions(self) -> bool:
        """Whether it shows bare index lines. They are no part of a turn, so triggers may still bring the notes."""
        return self.style == "mention"


@dataclass(frozen=True)
class Selector:
    """Decides which of an event's triggered notes are delivered, and in which form."""

    event: Event
    channel: Channel
    ledger: Ledger
    cooldowns: Cooldowns

    def select(self, triggered: list[TriggeredNote], forms: dict[int, NoteForms]) -> Delivery:
        """Fit the due notes into the budget: each whole, in its short form, or not at all.

        `forms` holds the due notes' forms by id. It needs none after the first note that is over the budget.
        """
        due = self.due(triggered)
        budget = self.budget()
        # Every short form that fits is placed first, so that a long note crowds out no other.
        placed: list[NoteForms] = []
        for note, _ in due[: self.channel.max_notes]:
            if not budget.try_spend(chars_needed(forms[note.id].short)):
                break
            placed.append(forms[note.id])

        chosen = []
        for short, whole in placed:
            if whole and budget.try_spend(len(whole.text) - len(short.text)):
                chosen.append(whole)
            else:
                chosen.append(short)
        waiting = [each.note for each in due[len(chosen) :]]
        return Delivery(
            self.channel.surface,
            chosen,
            waiting,
            opens_context=self.event.opens_context,
            after_compaction="post-compaction" in self.event.names,
            precedes_work=self.channel.style == "editor" and self.event.precedes_work,
        )

    def due(self, triggered: list[TriggeredNote]) -> list[TriggeredNote]:
        """The notes that the channel carries and nothing holds back, each with its unspent matches first."""
        due = []
        for each in triggered:
            is_carried = self.channel.carries_directives or each.note.kind != "directive"
            if is_carried and not self.why_held_back(each):
                is_spent = partial(self.ledger.is_spent, each.note.id)
                due.append(TriggeredNote(each.note, sorted(each.matches, key=is_spent)))
        return due

    def why_held_back(self, triggered: TriggeredNote) -> str:
        """Why the ledger or a cooldown holds a triggered note back. Empty if the note is due."""
        ledger = self.ledger
        note, matches = triggered
        if note.id in ledger.read:
            return "this session has already read it"
        if self.channel.only_mentions:
            if ledger.tokens >= SESSION_TOKENS:
                return BUDGET_USED_UP
            return "it has already arrived in this session" if ledger.has_seen(note.id) else ""
        if note.id in ledger.in_this_turn:
            return "it has already arrived in this turn"

        unspent = [match for match in matches if not ledger.is_spent(note.id, match)]
        # Being related to a prompt is too weak a reason to repeat a note that came for another.
        is_only_related = matches[0].key == RELATED_TO_PROMPT.key
        would_repeat = is_only_related and ledger.has_seen(note.id) and not ledger.has_fired(note.id, RELATED_TO_PROMPT)
        if not unspent or would_repeat:
            return "it has already arrived in this session"
        if all(self.cooldowns.holds_back(note.id, match) for match in unspent):
            return "it is in its cooldown"
        return ""

    def budget(self) -> Budget:
        """The characters that this delivery's notes may take."""
        if self.channel.only_mentions:  # They are few and short, and stop once the session's budget is used up.
            return Budget(self.channel.max_chars)
        tokens = tokens_left(self.ledger, within_turn=not self.event.opens_context)
        return Budget(min(self.channel.max_chars, tokens * CHARS_PER_TOKEN - _FRAME_CHARS))


def tokens_left(ledger: Ledger, *, within_turn: bool) -> int:
    """What the session may still be given."""
    tokens = SESSION_TOKENS - ledger.tokens
    return min(tokens, TURN_TOKENS - ledger.turn_tokens) if within_turn else tokens


def chars_needed(rendered: RenderedNote) -> int:
    """What a note takes of the budget."""
    return len(rendered.text) + _SEPARATOR_CHARS
