"""A write transaction in which a change to a shared note is a change to its file."""

import contextlib
import secrets

from msgspec.structs import replace

from ...pipeline.text import decode
from ..anchors import Checkout
from ..notes import NOTES, SHARED, Note, NoteNotFoundError, NoteTransaction, SharedFile
from ..secrets import SensitiveContentError, secret_rule
from ..store import Item, Transaction, label_is
from .baselines import portable_anchors
from .copies import checkout_key, note_id_for, original_of, put_copy, release_id
from .folder import NotesFolder, SharingError, new_path
from .note_format import fields_of, parse_note, written_text

# In the label `checkout`, it hides a private note from every checkout.
_SET_ASIDE = "none"


class SharingTransaction(NoteTransaction):
    """The private notes and one checkout's shared ones. No file changes before `write_files`."""

    def __init__(self, stored: Transaction, checkout: Checkout, hides_shared: bool = False) -> None:
        super().__init__(stored, "" if hides_shared else checkout_key(checkout))
        self._checkout = checkout
        self._folder = NotesFolder(checkout.repository.root)
        # By id, each shared note that was saved: the fields and text that its file had. None for a new file.
        self._before: dict[int, tuple[dict[str, object], str] | None] = {}
        self._removed: list[str] = []

    def get(self, note_id: int) -> Note:
        try:
            return super().get(note_id)
        except NoteNotFoundError:
            if original_of(self, note_id) is None:
                raise
        raise NoteNotFoundError(
            note_id,
            "It was shared, and this checkout has no readable file of it. "
            f"`vectr unshare {note_id}` brings back the private note that it was.",
        )

    def save(self, note: Note) -> Item:
        # The store decides which notes are shared, and not the note that is given.
        former = self.get_if_present(note.id) if note.id and note.shared else None
        if former is None or former.shared is None:
            return super().save(note)
        self._before.setdefault(note.id, (self._fields(former), former.content))
        if self._fields(note) != self._fields(former):  # An agent's flag, for one, changes no file.
            note.anchors = portable_anchors(self._checkout, note.anchors)
        return put_copy(self, note)

    def erase(self, note_ids: list[int]) -> int:
        for note in self.get_many(note_ids).values():
            if note.shared:
                self._remove_file(note.shared.path)
        return super().erase(note_ids)

    def share(self, private: Note, published: Note) -> Note:
        """Set a private note aside, and give its id to `published` in a new file. Returns that, as it is saved."""
        identity = secrets.token_hex(5)
        shared = SharedFile(identity, new_path(private.shown_title, identity), is_by_agent=not private.is_protected)
        # The files of the notes that it replaced can name it now.
        for earlier in self.find(SHARED):
            if _replacement_id(earlier) == private.id:
                self.save(earlier)
        item = private.as_item()
        item.labels["checkout"] = [_SET_ASIDE]
        self.items.put(item)
        self.hide_other_checkouts()
        published = replace(published, id=note_id_for(self, identity, private.id), shared=shared)
        put_copy(self, published)
        self._before[published.id] = None
        return published

    def set_aside_notes(self) -> list[Note]:
        """The private notes from which files were made, oldest first."""
        items = self.stored.collection(NOTES).find(label_is("checkout", _SET_ASIDE))
        return sorted(map(Note.of, items), key=lambda note: note.id)

    def unshare(self, private: Note, shared: SharedFile | None) -> None:
        """Put a private note in the place of the shared one with its id, whose file is removed if it is here."""
        if shared:
            self._remove_file(shared.path)
        release_id(self, private.id)
        super().save(private)

    def write_files(self) -> None:
        """Write the files of the shared notes that changed: all of them, or none. Call it just before the commit."""
        changed = self.get_many(self._before).values()
        planned = [plan for note in changed if (plan := self._planned_write(note))]
        written = []
        try:
            for path, former, data in planned:
                self._folder.write(path, data)
                written.append((path, former))
        except OSError as error:
            with contextlib.suppress(OSError):
                for path, former in written:
                    if former:
                        self._folder.write(path, former)
                    else:
                        self._folder.remove(path)
            raise SharingError(f"Nothing was changed: {planned[len(written)][0]}: {error.strerror}.") from None

    def remove_files(self) -> None:
        """Remove the files of the notes that were erased or unshared. Call it after the commit, so nothing is lost."""
        for path in self._removed:
            try:
                self._folder.remove(path)
            except OSError as error:
                raise SharingError(f"{path} could not be removed, so it is still shared: {error.strerror}.") from None

    def _remove_file(self, path: str) -> None:
        self._folder.check_writable(path)
        self._removed.append(path)

    def _fields(self, note: Note) -> dict[str, object]:
        successor = self.get_if_present(_replacement_id(note) or 0)
        return fields_of(note, successor.shared.identity if successor and successor.shared else "")

    def _planned_write(self, note: Note) -> tuple[str, bytes, bytes] | None:
        """The path of the note's file, its bytes now, and those to write. None if the file stays as it is."""
        assert note.shared
        path = note.shared.path
        fields = self._fields(note)
        before = self._before[note.id]
        old_fields, old_content = before or ({}, None)
        changes = {name: value for name, value in fields.items() if value != old_fields.get(name)}
        if not changes and note.content == old_content:
            return None
        # A hand-written file is tied to its last commit, and is about to get another.
        changes |= {name: fields[name] for name in ("anchors", "verified") if fields[name] is not None}
        if "state" in changes:
            changes |= {name: fields[name] for name in ("reason", "superseded_by", "retired")}
        changes = {name: changes[name] for name in fields if name in changes}
        self._folder.check_writable(path)
        try:
            former = self._folder.data(path) if before else b""
        except OSError as error:
            raise SharingError(f"Nothing was changed: {path} cannot be read: {error.strerror}.") from None
        text = checked_text(note, decode(former) if former else "", changes, is_rewritten=note.content != old_content)
        return path, former, (text.replace("\n", "\r\n") if b"\r\n" in former else text).encode()


def checked_text(note: Note, former: str, changes: dict[str, object], is_rewritten: bool) -> str:
    """The text for a shared note's file. Raises unless it is fit to publish, and can be read back."""
    assert note.shared
    try:
        text = written_text(former, changes, note.content if is_rewritten else None)
        # YAML's quotes could hide a secret from the rules, so the values are tested too.
        commands = [trigger.command for trigger in note.triggers]
        if rule := secret_rule("\n".join([text, note.title, *note.tags, *note.errors, *commands])):
            raise SensitiveContentError(
                f"Nothing was changed: the text looks like a secret (rule: {rule}), and no secret is shared."
            )
        parse_note(note.shared.path, text)
    except ValueError as error:
        raise SharingError(
            f"Nothing was changed: as a shared file, the note could not be read, since {error}."
        ) from None
    return text


def _replacement_id(note: Note) -> int | None:
    """The note that superseded or contradicted this one."""
    retirement = note.last(note.state) if note.state == "revoked" else None
    return retirement.other_note if retirement else note.superseded_by
