"""Delivering notes to one session: all the reading and writing around the pure selection."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec

from ...pipeline.budget import CHARS_PER_TOKEN
from ...pipeline.errors import VectrError
from ..anchors import Inspection
from ..notes import Note, Notes, NoteText
from ..store import Transaction
from .ledger import Cooldowns, Ledger, load_cooldowns, load_ledger, save_ledger, start_cooldowns
from .notices import Notice
from .offer import Offer, select_offer
from .render import Delivery, NoteForms, render_note
from .select import BUDGET_USED_UP, Channel, Selector, chars_needed
from .timeline import TimelineEntry, add_to_timeline, extend_timeline, read_timeline
from .triggers import Event, TriggeredNote, TriggerEvaluator, triggers_of

if TYPE_CHECKING:
    from ...pipeline.search import Suspect


class Deliverer:
    """Delivers a repository's notes to one editor session, and keeps that session's ledger.

    With no session there is no ledger, and notes arrive each time that they are triggered.
    """

    def __init__(self, notes: Notes, session: str = "") -> None:
        self._notes = notes
        self._store = notes.memory.store
        self._session = session

    def deliver(self, event: Event, channel: Channel) -> Delivery:
        """Select the notes for an event, and record that they have arrived."""
        with self._store.reading() as stored:
            ledger = load_ledger(stored, self._session)
            cooldowns = load_cooldowns(stored)
        directives_pending = ledger.directives_pending and not channel.only_mentions
        if directives_pending and channel.carries_directives:
            event = replace(event, names=event.names | {"session-start", "post-compaction"})

        note_text = NoteText(Inspection(self._notes.checkout))
        evaluator = TriggerEvaluator(self._notes, event, note_text.inspection)
        triggered = evaluator.triggered_notes()
        renderer = _Renderer(triggered, note_text)
        ledger.follow_edits(each.note for each in triggered)
        # The first selection comes before the write lock, since rendering reads the anchors' files.
        selector = Selector(event, channel, ledger, cooldowns)
        delivery = selector.select(triggered, renderer.forms_for(selector))
        if not channel.is_recorded or not (delivery.notes or directives_pending):
            return replace(delivery, unjudged_prompts=evaluator.unjudged_prompts)

        # With a full disk, a note that arrives twice is better than one that never does.
        with contextlib.suppress(VectrError), self._store.writing(durable=False) as stored:
            # Select again, since another hook of this session may have delivered meanwhile.
            ledger = load_ledger(stored, self._session)
            ledger.follow_edits(each.note for each in triggered)
            selector = Selector(event, channel, ledger, load_cooldowns(stored))
            delivery = selector.select(triggered, renderer.forms_for(selector))
            if channel.only_mentions:
                self._record_mentions(stored, ledger, delivery, event)
            elif time.time() < channel.deadline:
                self._record(stored, ledger, delivery)
        return replace(delivery, unjudged_prompts=evaluator.unjudged_prompts)

    def offer(self, places: "list[Suspect]", channel: Channel) -> Offer:
        """Select those of the places that are due and fit, and record that they have arrived."""
        with self._store.reading() as stored:
            offer = select_offer(places, load_ledger(stored, self._session))
        if not offer.places:
            return offer
        with contextlib.suppress(VectrError), self._store.writing(durable=False) as stored:
            # Select again, since another hook of this session may have delivered meanwhile.
            ledger = load_ledger(stored, self._session)
            offer = select_offer(places, ledger)
            if offer.places and time.time() < channel.deadline:
                ledger.charge_offer(offer.keys, offer.tokens)
                save_ledger(stored, self._session, ledger)
                extend_timeline(stored, offer.timeline_entries(self._session, channel.surface))
        return offer

    def notify(self, notice: Notice | None, channel: Channel) -> str:
        """The notice's text, if it is due and fits. It is recorded as having arrived."""
        if notice is None:
            return ""
        with self._store.reading() as stored:
            text = notice.select(load_ledger(stored, self._session))
        if not text:
            return ""
        with contextlib.suppress(VectrError), self._store.writing(durable=False) as stored:
            # Select again, since another hook of this session may have delivered meanwhile.
            ledger = load_ledger(stored, self._session)
            text = notice.select(ledger)
            if text and time.time() < channel.deadline:
                ledger.charge_offer(notice.keys, len(text) // CHARS_PER_TOKEN)
                save_ledger(stored, self._session, ledger)
                extend_timeline(stored, notice.timeline_entries(text, self._session, channel.surface))
        return text

    def confirm(self, delivery: Delivery) -> None:
        """Record that a delivery did arrive, whose channel had left it unrecorded."""
        with self._store.writing(durable=False) as stored:
            ledger = load_ledger(stored, self._session)
            ledger.follow_edits(each.note for each in delivery.notes)
            self._record(stored, ledger, delivery)

    def explain(self, event: Event) -> tuple[Delivery, list[tuple[Note, str]]]:
        """What an event would deliver, and each other note with the reason that it stays quiet. Nothing is recorded."""
        note_text = NoteText(Inspection(self._notes.checkout))
        evaluator = TriggerEvaluator(self._notes, event, note_text.inspection)
        triggered = evaluator.triggered_notes()
        with self._notes.reading() as transaction:
            all_notes = transaction.find()
            ledger = load_ledger(transaction.stored, self._session)
            cooldowns = load_cooldowns(transaction.stored)
        ledger.follow_edits(each.note for each in triggered)
        if "prompt-submit" in event.names:
            ledger.begin_turn()

        selector = Selector(event, Channel("test"), ledger, cooldowns)
        delivery = selector.select(triggered, _Renderer(triggered, note_text).forms_for(selector))
        held_back = {each.note.id: selector.why_held_back(each) or BUDGET_USED_UP for each in triggered}
        arriving = set(delivery.note_ids)
        quiet = [note for note in all_notes if note.id not in arriving]
        return delivery, [(note, held_back.get(note.id) or evaluator.why_quiet(note)) for note in quiet]

    def preview(self, note: Note) -> Delivery:
        """What an agent would be shown if only this note arrived. It need not be saved, and nothing is recorded."""
        note_text = NoteText(Inspection(self._notes.checkout))
        event = Event({each.event for each in triggers_of(note)[:1] if each.event})
        triggered = [
            TriggeredNote(note, [TriggerEvaluator(self._notes, event, note_text.inspection).usual_match(note)])
        ]
        selector = Selector(event, Channel("preview"), Ledger(), Cooldowns({}))
        return selector.select(triggered, _Renderer(triggered, note_text).forms_for(selector))

    def timeline(self, note_id: int | None) -> list[TimelineEntry]:
        """The latest deliveries to any session, newest first. An entry that kept no title has today's."""
        with self._notes.reading() as transaction:
            entries = read_timeline(transaction.stored, note_id)
            # A shared note's text is shown only in a checkout that has the note.
            present = transaction.present({entry.note_id for entry in entries if entry.shared})
            entries = [entry for entry in entries if not entry.shared or entry.note_id in present]
            noted = transaction.get_many({entry.note_id for entry in entries if not entry.title})
        for entry in entries:
            if not entry.title:
                entry.title = noted[entry.note_id].shown_title if entry.note_id in noted else entry.place
        return entries

    def begin_turn(self, name: str = "") -> None:
        """The user has sent a prompt. A turn with the last one's name is still that turn."""
        with self._store.reading() as stored:
            if name and load_ledger(stored, self._session).turn_name == name:
                return
        self._update_ledger(lambda ledger: ledger.begin_turn(name))

    def mark_read(self, notes: list[Note]) -> None:
        """The session has read these notes whole, so they need no delivery."""

        def add(ledger: Ledger) -> None:
            ledger.follow_edits(notes)
            ledger.read = sorted({*ledger.read, *(note.id for note in notes)})

        self._update_ledger(add)

    def compacted(self) -> None:
        """The context was compacted. Notes may arrive again, and directives come with the next event."""
        self._update_ledger(lambda ledger: ledger.begin_context(directives_pending=True))

    def reset(self) -> None:
        """Let the notes arrive again, each when it is next triggered."""
        self._update_ledger(lambda ledger: ledger.begin_context(directives_pending=False))

    def cleared(self) -> None:
        """The session starts over, with an empty ledger."""
        self._update_ledger(Ledger.clear)

    def follow(self, context_name: str, turn_name: str) -> None:
        """Catch up with a conversation that reports no events, as the proxy sees one.

        A new context name means a compaction. A new turn name, or none, means a new turn.
        """

        def catch_up(ledger: Ledger) -> None:
            if context_name:
                if ledger.context_name not in ("", context_name):
                    ledger.begin_context(directives_pending=True)
                ledger.context_name = context_name
            if not turn_name or turn_name != ledger.turn_name:
                ledger.begin_turn(turn_name)

        self._update_ledger(catch_up)

    def _update_ledger(self, change: Callable[[Ledger], None]) -> None:
        """Change the stored ledger. A store that cannot be written to is no error: it must stop no delivery."""
        if not self._session:
            return
        with contextlib.suppress(VectrError), self._store.writing(durable=False) as stored:
            ledger = load_ledger(stored, self._session)
            before = msgspec.json.encode(ledger)
            change(ledger)
            if msgspec.json.encode(ledger) != before:
                save_ledger(stored, self._session, ledger)

    def _record(self, stored: Transaction, ledger: Ledger, delivery: Delivery) -> None:
        costs = [each.cost for each in delivery.notes]
        if delivery.opens_context:
            ledger.directives_pending = False
        for cost in costs:
            ledger.charge_session(cost)
            # The notes that open a context leave the turn's budget whole.
            ledger.charge_turn(cost.note_id, 0 if delivery.opens_context else cost.tokens)
        save_ledger(stored, self._session, ledger)
        start_cooldowns(stored, costs)
        add_to_timeline(stored, self._session, delivery)

    def _record_mentions(self, stored: Transaction, ledger: Ledger, delivery: Delivery, event: Event) -> None:
        costs = [each.cost for each in delivery.notes]
        for cost in costs:
            ledger.charge_session(cost)
        save_ledger(stored, self._session, ledger)
        # An editor with no hooks is known only by its MCP session.
        add_to_timeline(stored, self._session or event.sessions[0], delivery)


class _Renderer:
    """Renders an event's notes for selection, each at most once, since that may cost the reading of files."""

    def __init__(self, triggered: list[TriggeredNote], note_text: NoteText) -> None:
        self._triggered = triggered
        self._note_text = note_text
        self._forms: dict[int, NoteForms] = {}

    def forms_for(self, selector: Selector) -> dict[int, NoteForms]:
        """The forms of the due notes by id, up to the first that is over the budget."""
        channel = selector.channel
        budget = selector.budget()
        for each in selector.due(self._triggered)[: channel.max_notes]:
            if each.note.id not in self._forms:
                self._forms[each.note.id] = render_note(each, channel.style, self._note_text)
            if not budget.try_spend(chars_needed(self._forms[each.note.id].short)):
                break
        return self._forms
