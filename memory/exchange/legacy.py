"""Reading what Vectr 1.12 stored: its database, and its exports' revoked notes.

Only a copy of the database is ever opened, since even reading a WAL database writes beside it.
"""

import base64
import hashlib
import json
import os
import re
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, get_args

from ...pipeline.errors import VectrError
from ...pipeline.workspace import Files, Listing
from ..anchors import Anchor, Checkout, Fingerprint
from ..graph_additions import save_summary, saved_summary
from ..notes import (
    HistoryEntry,
    Kind,
    Note,
    NoteSnapshot,
    NoteTransaction,
    Priority,
    Provenance,
    Scope,
    State,
    Trigger,
    split_tags,
)
from ..store import LockedError, configured_passphrase
from .adoption import ImportBatch
from .legacy_places import DATABASE_NAME

_LARGEST_BYTES = 4 * 2**30
# The state in which each of its events leaves a note.
_STATES: dict[str, State] = {
    "created": "active",
    "reinstated": "active",
    "superseded": "superseded",
    "superseded_post_hoc": "superseded",
    "revoked": "revoked",
    "expired": "expired",
}
# It commits to the first of each part, since trying the later ones would take cubic time.
_EXPORTED_REVOCATION = re.compile(
    r'(?>.*?Previously believed \(recorded \S+, revoked (\S+), reason: )(?>(.*?)\): ")(.*)"\.', re.DOTALL
)

_Row = dict[str, Any]


class ExportedRevocation(NamedTuple):
    """All that Vectr 1.12's MEMORY.md kept of a revoked note."""

    date: str
    reason: str
    title: str


def parse_exported_revocation(body: str) -> ExportedRevocation | None:
    """Read the warning that stands in place of a revoked note's text. None for any other body."""
    match = _EXPORTED_REVOCATION.match(body)
    return ExportedRevocation(*match.groups()) if match else None


class LegacyDatabase:
    """One workspace's content in a database of Vectr 1.12."""

    def __init__(self, path: Path, checkout: Checkout) -> None:
        """`path` is the database, or its folder."""
        self.path = path / DATABASE_NAME if path.is_dir() else path
        self._checkout = checkout
        if not self.path.is_file():
            raise VectrError(f"{self.path} does not exist.")
        try:
            self._tables = _read_tables(checkout.files, self.path)
        except sqlite3.Error as error:
            raise VectrError(f"{self.path} is not a database of Vectr 1.12: {error}.") from None
        if "notes" not in self._tables:
            raise VectrError(f"{self.path} is not a database of Vectr 1.12: it has no notes table.")
        self._workspaces = self._choose_workspaces()

    def notes(self) -> ImportBatch:
        """Its notes, with their history, ready for `adopt`."""
        events = defaultdict(list)
        for row in sorted(self._rows("note_events"), key=lambda row: row["id"]):
            events[row["note_id"]].append(row)
        last_id = next((row["seq"] for row in self._tables.get("sqlite_sequence", []) if row["name"] == "notes"), 0)
        batch = ImportBatch(str(self.path), last_id=last_id)
        for row in self._rows("notes"):
            try:
                batch.notes.append(self._note(row, events[row["note_id"]], batch.remarks))
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                raise VectrError(f"Note {row.get('note_id')} of {self.path} cannot be read: {error!r}.") from None
        if self._rows("episodes"):
            batch.remarks.append("its episodes and arcs, which expire within a month, are left out")
        return batch

    def adopt_the_rest(self, transaction: NoteTransaction, ids: dict[int, int]) -> None:
        """Save its snapshots and its map's summary. `ids` maps its notes' ids to those that they have here."""
        for row in self._rows("snapshots"):
            transaction.save_snapshot(self._snapshot(row, ids))
        summary = self._map_summary()
        if summary and saved_summary(transaction.stored) is None:
            save_summary(transaction.stored, summary, list(Listing(self._checkout.workspace).files))

    def _choose_workspaces(self) -> set[str]:
        """The workspaces whose rows are read: ours, or else the only one that it has."""
        present = {row.get("workspace", "") for row in self._tables["notes"]}
        ours = present & {str(self._checkout.workspace.root), str(self._checkout.repository.root)}
        if len(present) > 1 and not ours:
            raise VectrError(f"{self.path} holds several workspaces: {', '.join(sorted(present))}. Run this in one.")
        return ours or present

    def _rows(self, table: str) -> list[_Row]:
        return [row for row in self._tables.get(table, []) if row.get("workspace", "") in self._workspaces]

    def _note(self, row: _Row, events: list[_Row], remarks: list[str]) -> Note:
        def choice(column: str, choices: Any, default: str) -> Any:
            return row[column] if row.get(column) in get_args(choices) else default

        note = Note(
            content=self._text(row["content"]),
            id=row["note_id"],
            created=float(row["created_at"]),
            kind=choice("kind", Kind, "finding"),
            priority=choice("priority", Priority, "medium"),
            tags=split_tags([str(tag) for tag in _json_or(row.get("tags"), [])]),
            scope=choice("scope", Scope, "workspace"),
            branch=row.get("branch") or "",
            session=row.get("session_id") or "",
            agent=row.get("author_id") or "",
            provenance=choice("provenance", Provenance, "agent"),
            user_quote=self._text(row.get("user_quote")),
            pinned=bool(row.get("pinned")),
            anchors=[self._anchor(each, row) for each in _json_or(row.get("anchors"), [])],
            history=[self._history_entry(each) for each in events if each["event"] != "stale_flagged"],
        )
        title = self._text(row.get("title"))
        if title not in (note.default_title, note.content[:80]):
            note.title = " ".join(title.split())
        _set_state(note, row)
        if note.scope == "branch" and not note.branch:
            note.scope = "workspace"
        for each in _json_or(row.get("triggers"), []):
            try:
                note.triggers.append(Trigger.parse(each))
            except ValueError as error:
                remarks.append(f"a trigger of note {note.id} is left out: {error}")
        return note

    def _history_entry(self, row: _Row) -> HistoryEntry:
        payload = str(row.get("payload") or "")
        names_a_successor = payload.isdecimal() and row["event"].startswith("superseded")
        return HistoryEntry(
            event=row["event"],
            actor=row["actor"],
            at=row["ts"],
            reason=self._text(row.get("reason")),
            other_note=int(payload) if names_a_successor else None,
        )

    def _anchor(self, stored: list[Any] | str, row: _Row) -> Anchor:
        """An anchor from its stored form: a path, or a list of a path and perhaps its digest."""
        fields = [stored] if isinstance(stored, str) else stored
        path, digest = [*fields, None][:2]
        path = path.replace("\\", "/").removeprefix(f"{row.get('workspace')}/")
        base = self._checkout.workspace.root
        if row.get("workspace") == str(self._checkout.repository.root):
            base = self._checkout.repository.root
        absolute = os.path.normpath(base / path)
        # It made digests as `digest_of` does, so a file that has not changed since is known to be current.
        content = self._checkout.content(absolute)
        if content and (content.digest == digest or content.is_folder):
            fingerprint = content.fingerprint
        else:
            fingerprint = Fingerprint(digest) if digest else None
        return Anchor(self._checkout.relative(absolute) or path, checked=row["created_at"], file=fingerprint)

    def _snapshot(self, row: _Row, ids: dict[int, int]) -> NoteSnapshot:
        payload = _json_or(self._text(row["payload"]), {})
        chunks = [
            f"{chunk.get('file')}:{chunk.get('lines')}" if isinstance(chunk, dict) else str(chunk)
            for chunk in payload.get("retrieved_chunks") or []
        ]
        notes = [ids[each["note_id"]] for each in payload.get("notes", []) if each["note_id"] in ids]
        return NoteSnapshot(row["snapshot_id"], row["label"], row["created_at"], notes, chunks)

    def _map_summary(self) -> str:
        passport = self._checkout.files.read_if_present(self.path.with_name("passport.json"))
        return str(_json_or(passport, {}).get("summary") or "")

    def _text(self, stored: str | None) -> str:
        """A stored text, decrypted if it looks encrypted. Nothing marks that, and one file may hold both sorts."""
        from cryptography.fernet import InvalidToken

        if not (stored and stored.startswith("gAAAAA") and len(stored) >= 100 and " " not in stored):
            return stored or ""
        try:
            return self._cipher.decrypt(stored).decode()
        except InvalidToken:
            raise LockedError(f"Wrong key: {self.path} was encrypted with another VECTR_ENCRYPT_KEY.") from None

    @cached_property
    def _cipher(self) -> Any:
        from cryptography.fernet import Fernet

        passphrase = configured_passphrase()
        if passphrase is None:
            raise LockedError(f"{self.path} is encrypted. Set VECTR_ENCRYPT_KEY to the key that Vectr 1.12 had.")
        key = hashlib.pbkdf2_hmac("sha256", os.fsencode(passphrase), b"vectr-notes-v1\0", 480_000)
        return Fernet(base64.urlsafe_b64encode(key))


def _set_state(note: Note, row: _Row) -> None:
    """Work out the note's state and successor from its history and its row."""
    for entry in note.history:
        note.state = _STATES.get(entry.event, note.state)
    if note.state == "active" and row.get("valid_until") is not None:
        note.state = "superseded"
    if note.state == "superseded":
        superseded = note.last("superseded")
        note.superseded_by = row.get("superseded_by_note_id") or (superseded.other_note if superseded else None)


def _read_tables(files: Files, path: Path) -> dict[str, list[_Row]]:
    """The rows of the tables that are imported, read from a copy of the database and its log."""
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("", "-wal"):
            if os.path.exists(f"{path}{suffix}"):
                with (
                    files.open(f"{path}{suffix}", _LARGEST_BYTES) as file,
                    open(f"{folder}/copy{suffix}", "wb") as copy,
                ):
                    shutil.copyfileobj(file, copy)
        with closing(sqlite3.connect(f"{folder}/copy")) as db:
            db.row_factory = sqlite3.Row
            present = {row["name"] for row in db.execute("SELECT name FROM sqlite_master")}
            wanted = present & {"notes", "note_events", "snapshots", "episodes", "sqlite_sequence"}
            return {table: [dict(row) for row in db.execute(f"SELECT * FROM {table}")] for table in wanted}


def _json_or(stored: str | bytes | None, empty: Any) -> Any:
    """The decoded JSON, or `empty` if it is missing, damaged or of another type than `empty`."""
    try:
        found = json.loads(stored or "null")
    except ValueError:
        return empty
    return found if isinstance(found, type(empty)) else empty
