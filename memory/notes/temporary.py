# TEMPORARY: the former interface, until its last users have moved to `Notes`.
# ruff: noqa
# pyright: basic, reportMissingParameterType=false

import secrets
import time
from dataclasses import dataclass, field

from . import lifecycle, read, render, trust, write
from .model import HistoryEntry, Note, NoteSnapshot
from .operations import Notes
from .repository import ACTIVE, RECALLABLE, NoteTransaction, visible_to
from .model import EventName

Notebook = Notes
Pages = NoteTransaction
Happening = HistoryEntry
Event = EventName
Asked = read.NoteQuery
Wanted = read.BrowseFilter
Recalled = read.RecalledNotes
Remembered = write.SavedNote
IN_VIEW = RECALLABLE
CAVEATS = render._CAVEATS
seen_by = visible_to
title_and_body = render.NoteText.title_and_body
changing = Notes.changing
forget = Notes.forget
recall = Notes.recall
revise = Notes.edit
snapshots = NoteTransaction.snapshots
remove_anchors = Notes.unanchor
pin, promote, revoke, supersede = lifecycle.pin, lifecycle.promote, lifecycle.revoke, lifecycle.supersede
is_user_stated = trust.is_user_stated


@dataclass
class Relations:
    supersedes: int | None = None
    contradicts: int | None = None
    distilled_from: list[int] = field(default_factory=list)


def prepare(notebook, note, actor, allow_sensitive=False):
    write.prepare(notebook.checkout, note, actor, allow_sensitive)


def remember(notebook, note, relations, actor):
    return write.save(notebook, note, actor, **vars(relations))


def reinstate(pages, note, reason, actor):
    return lifecycle.reinstate(pages, note, reason, actor).displaced


def add_anchors(notebook, note_id, typed, actor):
    return tuple(vars(notebook.anchor(note_id, typed, actor)).values())


def forget_all(notebook, actor, keep_copy):
    wiped = notebook.forget_all(actor, keep_copy)
    return wiped, wiped.spared


def browse(notebook, inspection, wanted, limit, offset):
    return notebook.browse(wanted, inspection, limit, offset)


def staleness(note, inspection):
    return inspection.stale(note.anchors) if note.state == "active" else []


def claims_a_person(note):
    return note.claims_a_person


def delivery_order(note):
    return note.delivery_order


def take_snapshot(pages, label, chunks, session, is_automatic=False):
    notes = [note.id for note in pages.find(ACTIVE, "newest", 100)]
    snapshot = NoteSnapshot(secrets.token_hex(6), label, time.time(), notes, chunks, session)
    pages.save_snapshot(snapshot, is_automatic)
    return snapshot


def remaining_notes(pages, snapshot):
    return sum(pages.items.get(str(note_id)) is not None for note_id in snapshot.notes)
