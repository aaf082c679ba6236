"""The notes of one transaction."""

from collections.abc import Iterable

from ...pipeline.errors import VectrError
from ..store import EVERYTHING, Filter, Item, Order, Transaction, has_label, label_is
from .note import KINDS, PRIORITIES, Note

NOTES = "notes"
ACTIVE = ~has_label("state")
REVOKED = label_is("state", "revoked")
# A revoked note stays in view, as a deterrent.
IN_VIEW = ~label_is("state", "superseded", "expired")
COMMIT = has_label("commit")


class NoteNotFoundError(VectrError):
    status, code = 404, "note_not_found"

    def __init__(self, note_id: int) -> None:
        super().__init__(f"Note #{note_id} not found.")


def of_class(kind: str | None = None, priority: str | None = None) -> Filter:
    return label_is(
        "class", *(f"{k}/{p}" for k in KINDS for p in PRIORITIES if kind in (None, k) and priority in (None, p))
    )


def seen_by(sessions: Iterable[str]) -> Filter:
    return ~has_label("session") | label_is("session", *filter(None, sessions))


class Pages:
    def __init__(self, stored: Transaction) -> None:
        self.stored = stored
        self.items = stored.collection(NOTES, searchable=True)

    def get(self, note_id: int) -> Note:
        if (item := self.items.get(str(note_id))) is None:
            raise NoteNotFoundError(note_id)
        return Note.of(item)

    def load(self, item_ids: Iterable[int]) -> list[Note]:
        return list(map(Note.of, self.items.load(item_ids)))

    def find(self, where: Filter = EVERYTHING, order: Order = "oldest", limit: int = -1) -> list[Note]:
        return self.load(self.items.ids(where, order, limit))

    def with_text(self, content: str) -> list[Note]:
        return list(map(Note.of, self.items.with_text(content)))

    def save(self, note: Note) -> Item:
        """A new note gets its id here."""
        note.id = note.id or self.items.next_number()
        return self.items.put(note.as_item())
