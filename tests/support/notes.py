"""Using memory as a client would, without starting a process."""

import contextlib
import io
import json
import os
import re
import sys
from pathlib import Path
from unittest import mock

from vectr.cli.dispatch import dispatch

from .local import LocalIndex


class LocalMemory(LocalIndex):
    """The API in this process, asked about memory."""

    def remember(self, content, **more):
        """Saves a note, and returns its id."""
        return self.call("remember", content=content, **more)["note_id"]

    def recalled(self, query="", **more):
        """The ids that a recall gives."""
        return self.call("recall", query=query, **more)["note_ids"]

    def shown(self, note_id):
        """The text of a recall by id."""
        return self.call("recall", note_id=note_id)["notes"]

    def staleness(self, note_id):
        """What follows [STALE] in the note's heading. Empty if it is current."""
        return self.shown(note_id).split("\n")[2].partition("[STALE] ")[2]

    def refused(self, route, **body):
        """The message of a request that must be refused."""
        reply = self.http.post(f"/v1/{route}", json=body)
        assert 400 <= reply.status_code < 500, reply.text
        detail = reply.json["detail"]
        return detail[0]["msg"] if isinstance(detail, list) else detail["detail"]

    def stored(self):
        """Every note in the store, by id."""
        with self.service.notes().reading() as transaction:
            return {note.id: note for note in transaction.find()}

    def hook(self, name, session="s", **fields):
        """What the hook prints."""
        given = {"session_id": session, "cwd": str(self.root), **fields}
        reply = self.http.post(f"/hook/{name}", body=json.dumps(given))
        assert reply.status_code == 200, reply.text
        return reply.text

    def injected(self, name, session="s", **fields):
        """The context that a hook adds."""
        printed = self.hook(name, session, **fields)
        return json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""

    def arriving(self, name, session="s", **fields):
        """The ids of the notes that a hook delivers."""
        return ids_in(self.injected(name, session, **fields))

    def reading(self, path, session="s", **fields):
        """The ids of the notes that arrive when a file is read."""
        return self.arriving(
            "pre-tool-use", session, tool_name="Read", tool_input={"file_path": str(self.root / path)}, **fields
        )

    def running(self, command, session="s"):
        """The ids of the notes that arrive when a command is run."""
        return self.arriving("pre-tool-use", session, tool_name="Bash", tool_input={"command": command})

    def with_model(self):
        assert self.service.loader.load()
        return self


def ids_in(text):
    """The ids of the notes that a text shows."""
    return [int(each) for each in re.findall(r"^\[#?(\d+)\] ", text, re.MULTILINE)]


def command(folder, *arguments, code=0):
    """Runs the CLI in this process, and returns all that it printed."""
    printed = io.StringIO()
    with (
        contextlib.chdir(folder),
        contextlib.redirect_stdout(printed),
        contextlib.redirect_stderr(printed),
        mock.patch.object(sys, "argv", ["vectr", *map(str, arguments)]),
        mock.patch.object(sys, "stdin", io.StringIO()),
        mock.patch("signal.signal"),
    ):
        try:
            dispatch()
        except SystemExit as ending:
            assert ending.code == code, printed.getvalue()
    return printed.getvalue()


def on_disk():
    """Every byte of our own files."""
    folders = (Path(os.environ[name]) for name in ("VECTR_DB_DIR", "VECTR_CACHE_DIR"))
    return b"".join(file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file())
