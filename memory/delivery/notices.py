"""A notice: a few lines of Vectr's own that arrive unasked, once, and within the budget that notes have."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

from ...pipeline.budget import CHARS_PER_TOKEN
from ..secrets import redacted
from .ledger import Ledger
from .select import tokens_left
from .timeline import TimelineEntry


class NoticeSubject(NamedTuple):
    """What a notice tells of, as the timeline lists it: a note, or else something with a name."""

    why: str
    note_id: int = 0
    name: str = ""
    shared: bool = False
    # The note's title now, which an edit may change later.
    title: str = ""


@dataclass(frozen=True)
class Notice:
    """Something to tell a session."""

    # What the ledger knows it by. It is due while any of them is new.
    keys: list[str]
    # The longest first.
    forms: list[str]
    subjects: list[NoticeSubject] = field(default_factory=list)
    # A line that is of use only now comes however much the turn has had.
    waits_for_room: bool = True

    def select(self, ledger: Ledger) -> str:
        """The longest form that fits. Empty if none does, or if the session has had the notice."""
        if set(self.keys) <= set(ledger.offered):
            return ""
        room = tokens_left(ledger, within_turn=self.waits_for_room) * CHARS_PER_TOKEN
        return next((form for form in self.forms if len(form) <= room), "")

    def timeline_entries(self, text: str, session: str, surface: str) -> list[TimelineEntry]:
        """An entry for each subject. A note's has no text, which would keep other notes' titles after their erasure."""
        now = time.time()
        return [
            TimelineEntry(
                at=now,
                session=session,
                surface=surface,
                note_id=subject.note_id,
                why=subject.why,
                tokens=len(text) // CHARS_PER_TOKEN // len(self.subjects),
                place=subject.name,
                title=redacted(subject.title),
                text="" if subject.note_id else redacted(text),
                shared=subject.shared,
            )
            for subject in self.subjects
        ]
