"""What the surfaces of delivery share: making a moment, and delivering for it."""

import contextlib
import os
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from ..memory.delivery import Moment
from ..memory.notes import Event
from ..pipeline.errors import VectrError
from ..pipeline.workspace import CHARS_PER_TOKEN
from .service import Call

if TYPE_CHECKING:
    from ..memory.delivery import Channel, Delivery

_MOST_FILES = 40


def moment_of(
    call: Call,
    events: Iterable[Event],
    files: Sequence[str] = (),
    commands: Sequence[str] = (),
    prompt: str = "",
    cwd: str = "",
    symbols: Sequence[str] = (),
) -> Moment:
    """Reading a file counts as pre-edit: an editor shows a hook's text too late to change the edit itself."""
    from ..memory.shell import read_command

    moment = Moment(set(events), prompt=prompt, sessions=call.sessions)
    paths = [os.path.join(cwd, each) for each in files if each]
    for line in map(read_command, filter(None, commands)):
        moment.events |= {"pre-run", "pre-commit"} if line.is_commit else {"pre-run"}
        moment.verbs += line.verbs
        paths += [path for path, _ in line.touched(cwd or str(call.workspace.root))]
    for path in list(dict.fromkeys(paths))[:_MOST_FILES]:
        with contextlib.suppress(VectrError):
            moment.files.append(call.notebook.checkout.resolve(path))
    moment.events |= {"pre-edit"} if moment.files else set()
    moment.has_symbol = cache(lambda name: name in symbols or _has_symbol(call, moment.files, name))
    return moment


def _has_symbol(call: Call, files: list[str], name: str) -> bool:
    paths = [path for path in map(call.workspace.index_path, files) if path]
    if not (paths and call.has_index and any(_holds(call, file, name) for file in files)):
        return False
    from ..pipeline.graph import has_symbol
    from .operations.graph_parts import reading

    with reading(call) as graph:
        return any(
            (source := graph.resolver.store.at(path)) and has_symbol(graph.resolver, source, name) for path in paths
        )


def _holds(call: Call, file: str, name: str) -> bool:
    """Most names are nowhere in the file, and need no graph."""
    from ..pipeline.graph import last_name

    return (content := call.notebook.checkout.content(file)) is not None and last_name(name) in content.words


def deliver_now(call: Call, moment: Moment, surface: str, channel: "Channel | None" = None) -> "Delivery":
    from ..memory.delivery import Channel, deliver

    delivery = deliver(call.notebook, moment, channel or Channel(call.editor_session), surface)
    if delivery.parcels:
        tokens = sum(parcel.charge.tokens for parcel in delivery.parcels)
        notes = ",".join(str(parcel.note.id) for parcel in delivery.parcels)
        call.audit("deliver", surface=surface, session=call.editor_session, notes=notes, tokens=tokens)
    return delivery


def anchored_lines(call: Call, chunk_ids: Iterable[str]) -> list[str]:
    """The index lines of the notes about these absolute ids. Trouble with memory must not fail a search."""
    if not call.has_memory:
        return []
    from ..memory.anchors import Place
    from ..memory.delivery import lines_beside

    with contextlib.suppress(VectrError):
        found = filter(None, (re.fullmatch(r"(.*):(\d+)-(\d+)", each, re.DOTALL) for each in chunk_ids))
        places = [Place(each[1], (int(each[2]), int(each[3]))) for each in found]
        # A person who searches from the dashboard or a shell is no agent to whom notes are delivered.
        is_agent = call.surface == "mcp" or bool(call.editor_session)
        return lines_beside(call.notebook, places, call.editor_session, call.sessions, is_agent)
    return []


def count_retrieved(call: Call, chunks: Iterable[tuple[str, str]]) -> None:
    """Each chunk's absolute id, and its text."""
    sized = [
        (call.workspace.index_path(chunk_id) or chunk_id, len(text) // CHARS_PER_TOKEN) for chunk_id, text in chunks
    ]
    call.service.attention.retrieved(call, sized)


def notes_section(lines: list[str]) -> list[str]:
    return ["", "Notes on this code (vectr_recall note_id=N expands one):", *lines] if lines else []
