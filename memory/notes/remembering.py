"""Saving a note."""

import contextlib
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...pipeline.errors import VectrError
from ..anchors import absence_warnings, implied_anchors
from ..recall import put_vector
from ..secrets import refuse_secrets
from . import lifecycle
from .lookalikes import Lookalike, lookalikes
from .note import Actor, Note, NoteError, refuse_if_unsound
from .notebook import Notebook
from .pages import ACTIVE, REVOKED, Pages, seen_by
from .trust import authorize

if TYPE_CHECKING:
    import numpy as np

    from ..recall import Meaning

_COMPARED = ("kind", "priority", "title", "tags", "scope", "pinned", "triggers")


@dataclass
class Relations:
    supersedes: int | None = None
    contradicts: int | None = None
    distilled_from: list[int] = field(default_factory=list)


@dataclass
class Remembered:
    note: Note
    is_new: bool
    warnings: list[str]
    related: list[Lookalike] = field(default_factory=list)
    revoked: list[Lookalike] = field(default_factory=list)
    resolved_arcs: list[int] = field(default_factory=list)
    unresolved_arcs: list[int] = field(default_factory=list)


def prepare(notebook: Notebook, note: Note, actor: Actor, allow_sensitive: bool = False) -> None:
    """Check a new note and complete it. This reads files, so it comes before the write lock."""
    checkout = notebook.checkout
    note.branch = note.branch or checkout.repository.branch
    if note.scope == "branch" and not note.branch:
        note.scope = "workspace"
    refuse_if_unsound(note)
    if not allow_sensitive:
        refuse_secrets(note.content, note.title, note.user_quote, *note.tags, *(t.command for t in note.triggers))
    if not note.is_commit:
        symbols = [trigger.symbol for trigger in note.triggers if trigger.symbol]
        implied = implied_anchors(checkout, note.content, symbols, note.anchors)
        note.anchors = [*note.anchors, *(each for each in implied if each.name not in {a.name for a in note.anchors})]
    note.created = time.time()
    note.record("created", actor)


def remember(notebook: Notebook, note: Note, relations: Relations, actor: Actor) -> Remembered:
    """The note has been prepared."""
    if relations.supersedes is not None and relations.supersedes == relations.contradicts:
        raise NoteError("A note is either out of date (supersedes) or wrong (contradicts). Choose one.")
    meaning, vector = _embedded(notebook, note)
    absences = absence_warnings(notebook.checkout, note.anchors)
    with lifecycle.writing(notebook) as pages:
        outdated, wrong = (
            None if each is None else pages.get(each) for each in (relations.supersedes, relations.contradicts)
        )
        twin = _twin(pages, note, besides=(relations.supersedes, relations.contradicts))
        saved = twin or note
        outcome = Remembered(saved, twin is None, _differences(note, twin) if twin else absences)
        saved.id = saved.id or pages.items.next_number()
        if relations.distilled_from:
            from ..lessons import resolve_arcs

            *arcs, errors = resolve_arcs(pages.stored, relations.distilled_from, saved.id)
            outcome.resolved_arcs, outcome.unresolved_arcs = arcs
            saved.errors = list(dict.fromkeys([*saved.errors, *errors]))
        if outdated:
            lifecycle.supersede(pages, outdated, saved, actor)
            pages.save(outdated)
        if wrong:
            authorize(actor, "revoke", wrong, note.shown_title)  # The flag cannot name a note that is not saved.
            lifecycle.refuse_second_successor(pages, wrong, saved)
            lifecycle.revoke(wrong, f"contradicted by note #{saved.id}", actor, saved.id)
            pages.save(wrong)
        item = pages.save(saved) if twin is None or relations.distilled_from else None
        if item and twin is None and meaning and vector is not None:
            put_vector(pages.items, item, meaning.fingerprint, vector)
    if twin is None and not note.is_commit:
        # The note is safe by now, and must be acknowledged whatever becomes of this.
        with contextlib.suppress(VectrError), notebook.reading() as pages:
            visible, ignored = seen_by([note.session]), {note.id, relations.contradicts}
            outcome.related = lookalikes(notebook, pages, note, vector, ACTIVE & visible, ignored)[:3]
            outcome.revoked = lookalikes(notebook, pages, note, vector, REVOKED & visible, ignored)[:1]
    return outcome


def _embedded(notebook: Notebook, note: Note) -> tuple["Meaning | None", "np.ndarray | None"]:
    with contextlib.suppress(VectrError):  # The vector can come later.
        if meaning := notebook.memory.loader():
            return meaning, meaning.embed_documents([note.as_item().searched])[0]
    return None, None


def _twin(pages: Pages, note: Note, besides: tuple[int | None, ...]) -> Note | None:
    """An active note with the same text, which applies wherever the new one would."""

    def reach(each: Note) -> tuple[str, str] | None:
        return {"session": ("session", each.session), "branch": ("branch", each.branch)}.get(each.scope)

    twins = (each for each in pages.with_text(note.content) if each.state == "active" and each.id not in besides)
    return next((each for each in twins if reach(each) in (None, reach(note))), None)


def _differences(note: Note, twin: Note) -> list[str]:
    blank = Note(scope=twin.scope if note.scope == "repo" else "workspace")
    differing = [name for name in _COMPARED if getattr(note, name) not in (getattr(twin, name), getattr(blank, name))]
    if not {each.name for each in note.declared_anchors} <= {each.name for each in twin.declared_anchors}:
        differing.append("anchors")
    if not differing:
        return []
    return [f"It keeps its own {', '.join(differing)}. To change that, save it again with supersedes={twin.id}."]
