"""Delivery for one call: what hooks, the proxy's route and tool replies share on top of memory/delivery."""

import contextlib
import os
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial

from ..memory import anchors, delivery, shell
from ..memory.notes import EventName
from ..memory.store import seconds_left
from ..pipeline import graph
from ..pipeline.budget import CHARS_PER_TOKEN
from ..pipeline.errors import VectrError
from .service import Call

_MAX_FILES = 40
# Of the time for which a caller can wait, so much may go to a model that is being loaded again.
_MODEL_SHARE = 0.8
_CHUNK_ID = re.compile(r"(.*):(\d+)-(\d+)", re.DOTALL)


def make_event(
    call: Call,
    names: Iterable[EventName],
    *,
    files: Sequence[str] = (),
    commands: Sequence[str] = (),
    prompt: str = "",
    cwd: str = "",
    symbols: Sequence[str] = (),
) -> "delivery.Event":
    """Describe what is happening. Files and shell commands add the event names that they imply.

    `symbols` are names that the caller knows to be involved, whatever the index says.
    """
    event = delivery.Event(set(names), prompt=prompt, sessions=call.session_ids)
    paths = [os.path.join(cwd, file) for file in files if file]
    for command in commands:
        if not command:
            continue
        line = shell.read_command(command)
        event.names.add("pre-run")
        if line.is_commit:
            event.names.add("pre-commit")
        event.verbs += line.verbs
        paths += line.touched_files(cwd or str(call.workspace.root))

    for path in list(dict.fromkeys(paths))[:_MAX_FILES]:
        with contextlib.suppress(VectrError):
            event.files.append(call.notes.checkout.resolve(path))
    # Reading a file counts too, since an editor shows a hook's text too late to change the edit itself.
    if event.files:
        event.names.add("pre-edit")
    event.has_symbol = cache(lambda name: name in symbols or _files_have_symbol(call, event.files, name))
    return event


def deliverer(call: Call) -> "delivery.Deliverer":
    """The deliverer for the call's editor session."""
    return delivery.Deliverer(call.notes, call.editor_session)


def deliver(
    call: Call, event: "delivery.Event", channel: "delivery.Channel", *, session: str | None = None
) -> "delivery.Delivery":
    """Deliver the notes for an event, with an entry in the audit log. `session` overrides whose ledger counts."""
    if session is None:
        session = call.editor_session
    state = call.service.sessions.get(session)
    event = replace(event, missed_prompts=state.take_missed_prompts())
    still_due = event.prompts  # All of them, if anything fails.
    try:
        delivered, still_due = _deliver_with_prompts(call, event, channel, session)
    finally:
        state.miss(still_due)
    if delivered.notes:
        call.audit(
            "deliver",
            surface=channel.surface,
            session=call.editor_session,
            notes=",".join(map(str, delivered.note_ids)),
            tokens=sum(each.tokens for each in delivered.notes),
        )
    return delivered


def _deliver_with_prompts(
    call: Call, event: "delivery.Event", channel: "delivery.Channel", session: str
) -> "tuple[delivery.Delivery, list[str]]":
    """The event's delivery, and those of its prompts whose notes are still due after it."""
    session_deliverer = delivery.Deliverer(call.notes, session)
    without_prompts = replace(event, prompt="", missed_prompts=[])
    if not (event.prompts and _has_notes(call)):
        return session_deliverer.deliver(without_prompts, channel), []
    loader = call.service.loader
    if not (loader() and loader.wake(_MODEL_SHARE * seconds_left())):
        return session_deliverer.deliver(without_prompts, channel), event.prompts

    delivered = session_deliverer.deliver(event, channel)
    if time.time() >= channel.deadline:  # The wait for the model has left too little time.
        return delivered, event.prompts
    if delivered.notes and not channel.is_recorded:
        # They may never be confirmed. If they are, the ledger keeps them from arriving twice.
        return delivered, [*delivered.unjudged_prompts, *event.missed_prompts]
    return delivered, delivered.unjudged_prompts


def _has_notes(call: Call) -> bool:
    with call.notes.reading() as transaction:
        return transaction.items.count() > 0


def anchored_lines(call: Call, chunk_ids: Iterable[str]) -> list[str]:
    """The index lines of the notes that are anchored to the chunks in a reply, given by their absolute ids."""
    if not call.has_memory:
        return []
    places = []
    for chunk_id in chunk_ids:
        if match := _CHUNK_ID.fullmatch(chunk_id):
            path, first_line, last_line = match.groups()
            places.append(anchors.CodeLocation(path, (int(first_line), int(last_line))))
    if not places:
        return []

    event = delivery.Event(shown_code=places, sessions=call.session_ids)
    # A person who searches from the dashboard or a shell is no agent to whom notes are delivered.
    is_agent = call.surface == "mcp" or bool(call.editor_session)
    try:
        return deliverer(call).deliver(event, delivery.Channel.beside_code(is_recorded=is_agent)).mention_lines
    except VectrError:  # Trouble with memory must not fail a search.
        return []


def count_retrieved(call: Call, chunks: Iterable[tuple[str, str]]) -> None:
    """Count code in a reply towards the session's reminders. Each chunk is its absolute id and its text."""
    sized = [
        (call.workspace.index_path(chunk_id) or chunk_id, len(text) // CHARS_PER_TOKEN) for chunk_id, text in chunks
    ]
    call.record_retrieval(sized)


def reminder_after(call: Call, tool: str) -> str | None:
    """Count a tool call, and return the reminder to add to its reply, if one is due."""
    return call.session.retrievals.reminder_after(tool, partial(_has_edited_since, call))


def _has_edited_since(call: Call, since: float) -> bool:
    """Whether the caller has changed a file. Where no hook says who it is, a change to code that it read counts too."""
    sessions = call.service.sessions
    if call.editor_session:
        return sessions.get(call.editor_session).last_edit > since
    if sessions.last_edit > since:
        return True
    for path in call.session.retrievals.latest_files():
        with contextlib.suppress(OSError):
            if since < os.lstat(call.workspace.absolute(path)).st_mtime <= time.time():
                return True
    return False


def _files_have_symbol(call: Call, files: list[str], name: str) -> bool:
    """Whether the index says that one of the files defines or uses a symbol."""
    paths = [path for path in map(call.workspace.index_path, files) if path]
    if not paths or not call.has_index:
        return False
    # Most names are nowhere in the files, and need no graph.
    contents = map(call.notes.checkout.content, files)
    if not any(content is not None and graph.last_name(name) in content.words for content in contents):
        return False
    with call.snapshot() as snapshot:
        return any(snapshot.has_symbol(path, name) for path in paths)
