"""Reading Vectr 1.12's database. Only a copy is ever opened, since even reading a WAL database writes beside it."""

import base64
import hashlib
import json
import os
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

from ...pipeline.errors import VectrError
from ...pipeline.workspace import Files, Listing
from ..anchors import Anchor, Checkout, Fingerprint
from ..graph_additions import save_summary, saved_summary
from ..notes import (
    Happening,
    Kind,
    Note,
    Pages,
    Priority,
    Provenance,
    Scope,
    Snapshot,
    State,
    first_line,
    parse_trigger,
    put_snapshot,
    split_tags,
)
from ..store import LockedError, configured_passphrase
from .adopting import Batch
from .legacy_location import FILE_NAME

_STATES: dict[str, State] = {
    "created": "active",
    "reinstated": "active",
    "superseded": "superseded",
    "superseded_post_hoc": "superseded",
    "revoked": "revoked",
    "expired": "expired",
}

_LARGEST_BYTES = 4 * 2**30

Row = dict[str, Any]


class LegacyDatabase:
    def __init__(self, path: Path, checkout: Checkout) -> None:
        self.path = path / FILE_NAME if path.is_dir() else path
        self._checkout = checkout
        if not self.path.is_file():
            raise VectrError(f"{self.path} does not exist.")
        try:
            self._tables = _read_copy(checkout.files, self.path)
        except sqlite3.Error as error:
            raise VectrError(f"{self.path} is not a database of Vectr 1.12: {error}.") from None
        if "notes" not in self._tables:
            raise VectrError(f"{self.path} is not a database of Vectr 1.12: it has no notes table.")
        self._workspaces = self._chosen_workspaces()

    def notes(self) -> Batch:
        events = defaultdict(list)
        for row in sorted(self._rows("note_events"), key=lambda row: row["id"]):
            events[row["note_id"]].append(row)
        last_id = next((row["seq"] for row in self._tables.get("sqlite_sequence", []) if row["name"] == "notes"), 0)
        batch = Batch(str(self.path), last_id=last_id)
        for row in self._rows("notes"):
            try:
                batch.notes.append(self._note(row, events[row["note_id"]], batch.remarks))
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                raise VectrError(f"Note {row.get('note_id')} of {self.path} cannot be read: {error!r}.") from None
        if self._rows("episodes"):
            batch.remarks.append("its episodes and arcs, which expire within a month, are left out")
        return batch

    def adopt_the_rest(self, pages: Pages, ids: dict[int, int]) -> None:
        """Its snapshots and its map's summary. `ids` are the notes' here, by theirs in this database."""
        for snapshot in self._snapshots():
            put_snapshot(pages, snapshot._replace(notes=[ids[each] for each in snapshot.notes if each in ids]))
        if (summary := self._summary()) and saved_summary(pages.stored) is None:
            save_summary(pages.stored, summary, list(Listing(self._checkout.workspace).files))

    def _snapshots(self) -> list[Snapshot]:
        found = []
        for row in self._rows("snapshots"):
            payload = _loaded(self._text(row["payload"]), {})
            notes, chunks = (
                [each["note_id"] for each in payload.get("notes", [])],
                payload.get("retrieved_chunks") or [],
            )
            ids = [
                f"{each.get('file')}:{each.get('lines')}" if isinstance(each, dict) else str(each) for each in chunks
            ]
            found.append(Snapshot(row["snapshot_id"], row["label"], row["created_at"], notes, ids))
        return found

    def _summary(self) -> str:
        passport = self.path.with_name("passport.json")
        return str(_loaded(self._checkout.files.read_if_present(passport), {}).get("summary") or "")

    def _chosen_workspaces(self) -> set[str]:
        present = {row.get("workspace", "") for row in self._tables["notes"]}
        ours = present & {str(self._checkout.workspace.root), str(self._checkout.repository.root)}
        if len(present) > 1 and not ours:
            raise VectrError(f"{self.path} holds several workspaces: {', '.join(sorted(present))}. Run this in one.")
        return ours or present

    def _rows(self, table: str) -> list[Row]:
        return [row for row in self._tables.get(table, []) if row.get("workspace", "") in self._workspaces]

    def _note(self, row: Row, events: list[Row], remarks: list[str]) -> Note:
        def choice(column: str, choices: Any, default: str) -> Any:
            return row[column] if row.get(column) in get_args(choices) else default

        content, title = self._text(row["content"]), self._text(row.get("title"))
        note = Note(
            content,
            row["note_id"],
            float(row["created_at"]),
            title="" if title in (first_line(content), content[:80]) else " ".join(title.split()),
            kind=choice("kind", Kind, "finding"),
            priority=choice("priority", Priority, "medium"),
            tags=split_tags(list(map(str, _loaded(row.get("tags"), [])))),
            scope=choice("scope", Scope, "workspace"),
            branch=row.get("branch") or "",
            session=row.get("session_id") or "",
            agent=row.get("author_id") or "",
            provenance=choice("provenance", Provenance, "agent"),
            user_quote=self._text(row.get("user_quote")),
            pinned=bool(row.get("pinned")),
            anchors=[self._anchor(each, row) for each in _loaded(row.get("anchors"), [])],
            history=[self._happening(each) for each in events if each["event"] != "stale_flagged"],
        )
        for each in note.history:
            note.state = _STATES.get(each.event, note.state)
        if note.state == "active" and row.get("valid_until") is not None:
            note.state = "superseded"
        if note.state == "superseded":
            note.superseded_by = row.get("superseded_by_note_id") or getattr(
                note.last("superseded"), "other_note", None
            )
        if note.scope == "branch" and not note.branch:
            note.scope = "workspace"
        for each in _loaded(row.get("triggers"), []):
            try:
                note.triggers.append(parse_trigger(each))
            except ValueError as error:
                remarks.append(f"a trigger of note {note.id} is left out: {error}")
        return note

    def _happening(self, row: Row) -> Happening:
        other = str(row.get("payload") or "")
        successor = int(other) if other.isdecimal() and row["event"].startswith("superseded") else None
        return Happening(row["event"], row["actor"], row["ts"], self._text(row.get("reason")), successor)

    def _anchor(self, stored: list[Any] | str, row: Row) -> Anchor:
        path, digest = [stored, None] if isinstance(stored, str) else [*stored, None][:2]
        path = path.replace("\\", "/").removeprefix(f"{row.get('workspace')}/")
        base = self._checkout.workspace.root
        if row.get("workspace") == str(self._checkout.repository.root):
            base = self._checkout.repository.root
        absolute = os.path.normpath(base / path)
        content = self._checkout.content(absolute)
        now = content.fingerprint if content and (content.digest == digest or content.is_folder) else None
        file = now or (Fingerprint(digest) if digest else None)
        return Anchor(self._checkout.relative(absolute) or path, checked=row["created_at"], file=file)

    def _text(self, stored: str | None) -> str:
        """Nothing marks an encrypted value, and one file may hold both sorts."""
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

        if (passphrase := configured_passphrase()) is None:
            raise LockedError(f"{self.path} is encrypted. Set VECTR_ENCRYPT_KEY to the key that Vectr 1.12 had.")
        key = hashlib.pbkdf2_hmac("sha256", os.fsencode(passphrase), b"vectr-notes-v1\0", 480_000)
        return Fernet(base64.urlsafe_b64encode(key))


def _read_copy(files: Files, path: Path) -> dict[str, list[Row]]:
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
            return {table: list(map(dict, db.execute(f"SELECT * FROM {table}"))) for table in wanted}


def _loaded(stored: str | bytes | None, empty: Any) -> Any:
    try:
        found = json.loads(stored or "null")
    except ValueError:
        return empty
    return found if isinstance(found, type(empty)) else empty
