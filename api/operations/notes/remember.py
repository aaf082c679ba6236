"""Remember, and the note that a commit leaves."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
from msgspec import Meta

from ....memory.anchors import declared_anchors
from ....memory.notes import (
    COMMIT_TAG,
    KINDS,
    LARGEST_CONTENT_BYTES,
    MOST_ANCHORS,
    Kind,
    Note,
    Priority,
    Scope,
    date,
    parse_triggers,
    split_tags,
)
from ....pipeline.workspace import printable, read_unless_withheld
from ...errors import ArgumentError
from ...service import Call
from ..operation import Operation
from .parts import LONGEST_LINE, ClaimedActor, NoteId, Session, actor_of, at_most, field_as_text, one_line

if TYPE_CHECKING:
    from ....memory.notes import Remembered

# How a project is built and run is written in files like these.
_SET_UP_FILES = (
    *("Makefile", "justfile", "pyproject.toml", "package.json", "go.mod", "Cargo.toml", "pom.xml", "build.gradle"),
    *("Gemfile", "requirements.txt", "Dockerfile", "docker-compose.yml", "compose.yaml"),
)
_TRIGGERS = (
    "When to deliver it, instead of its kind's default. Keys: path, command (globs), symbol, semantic (true), event "
    "(session-start, prompt-submit, pre-edit, pre-run, pre-commit, post-compaction), not_before, cooldown."
)


class RememberArguments(msgspec.Struct):
    content: str | None = None
    content_file: Annotated[str | None, Meta(description="Instead of content.")] = None
    kind: Kind = "finding"
    priority: Priority = "medium"
    title: str = ""
    tags: list[str] = []
    anchors: Annotated[list[str], Meta(description="What it is about: path or path::Symbol.")] = []
    triggers: Annotated[list[dict], Meta(description=_TRIGGERS)] = []
    scope: Scope | None = None
    pin: bool = False
    agent: Annotated[str, Meta(description="Who writes it.")] = ""
    provenance: Literal["agent", "auto"] = "agent"
    user_quote: Annotated[str, Meta(description="The user's own words within content.")] = ""
    supersedes: Annotated[NoteId | None, Meta(description="A note that is now out of date.")] = None
    contradicts: Annotated[NoteId | None, Meta(description="A note that is wrong.")] = None
    distilled_from: Annotated[list[int], Meta(description="Arc ids.")] = []
    allow_sensitive: bool = False
    session_id: Session = ""
    actor: ClaimedActor = None


class Related(msgspec.Struct):
    note_id: int
    title: str
    kind: str
    priority: str
    similarity: float
    created_at: float


class RevokedRelated(msgspec.Struct):
    note_id: int
    title: str
    similarity: float
    revoked_date: str
    reason: str


class RememberReply(msgspec.Struct):
    note_id: int
    message: str
    # False where the same text was there already.
    created: bool
    related: list[Related]
    revoked_related: list[RevokedRelated]
    proxy_anchor_suggestions: list[str]
    distilled: dict[str, list[int]] | None


def _remember(call: Call, arguments: RememberArguments) -> RememberReply:
    from ....memory.notes import Relations, is_user_stated, prepare, remember

    notebook, actor = call.notebook, actor_of(call, arguments.actor)
    note = Note(
        _content(call, arguments),
        title=one_line("title", arguments.title),
        kind=arguments.kind,
        priority=arguments.priority,
        tags=[one_line("tags", tag, 200) for tag in at_most("tags", split_tags(arguments.tags), 100)],
        scope=arguments.scope or KINDS[arguments.kind].scope,
        session=arguments.session_id[:200] or call.sessions[0],
        agent=one_line("agent", arguments.agent or call.client, 100),
        provenance=arguments.provenance,
        user_quote=arguments.user_quote[:10_000],
        pinned=arguments.pin,
        anchors=declared_anchors(notebook.checkout, at_most("anchors", arguments.anchors, MOST_ANCHORS)),
        triggers=parse_triggers(at_most("triggers", arguments.triggers, 100)),
    )
    if note.provenance == "agent" and is_user_stated(note, call.service.attention.prompts_of(note.session)):
        note.provenance = "user-stated"
    prepare(notebook, note, actor, arguments.allow_sensitive)
    arcs = at_most("distilled_from", arguments.distilled_from, 100)
    outcome = remember(notebook, note, Relations(arguments.supersedes, arguments.contradicts, arcs), actor)
    call.audit("remember", note_id=outcome.note.id, kind=note.kind, new=outcome.is_new)
    call.service.attention.of(call).saved()
    return _reply(call, arguments, outcome)


def _content(call: Call, arguments: RememberArguments) -> str:
    if bool(arguments.content) == bool(arguments.content_file):
        raise ArgumentError("content", "give exactly one of content and content_file")
    content = arguments.content or _read(call, arguments.content_file or "")
    if printable(content) != content or "\0" in content:
        raise ArgumentError("content", "expected text, with no NUL and no invalid bytes")
    if len(content.encode()) > LARGEST_CONTENT_BYTES:
        raise ArgumentError("content", "expected at most 1 MiB")
    return content


def _read(call: Call, typed: str) -> str:
    path = call.notebook.checkout.resolve(typed)
    if call.workspace.index_path(path) is None or not os.path.isfile(path):
        raise ArgumentError("content_file", f"{typed[:200]} is no file inside the workspace")
    try:
        return read_unless_withheld(call.workspace.files, Path(path), LARGEST_CONTENT_BYTES)
    except OSError as error:
        raise ArgumentError("content_file", f"{typed[:200]} cannot be read: {error.strerror}") from None


def _reply(call: Call, arguments: RememberArguments, outcome: "Remembered") -> RememberReply:
    note = outcome.note
    related = [Related(n.id, n.shown_title, n.kind, n.priority, round(s, 3), n.created) for n, s in outcome.related]
    revoked = [
        RevokedRelated(n.id, n.shown_title, round(s, 3), date(last.at), last.reason)
        for n, s in outcome.revoked
        if (last := n.last("revoked"))
    ]
    is_loose = outcome.is_new and note.kind == "operational" and not note.declared_anchors
    suggestions = [name for name in _SET_UP_FILES if is_loose and (call.workspace.root / name).is_file()][:4]
    arcs = {"resolved": outcome.resolved_arcs, "unresolved": outcome.unresolved_arcs}

    lines = [f"Stored note #{note.id} (scope={note.scope}).", note.shown_title]
    if not outcome.is_new:
        lines[0] = f"Already stored as note #{note.id} (scope={note.scope}); nothing was added."
    lines += [f"It supersedes #{arguments.supersedes}."] if arguments.supersedes else []
    lines += [f"Revoked note #{arguments.contradicts}."] if arguments.contradicts else []
    lines += [f"Warning: {warning}" for warning in outcome.warnings[:10]]
    lines += ["Related, and not merged (supersede one if this replaces it):"] if related else []
    lines += [f"  [#{each.note_id}] {each.title}  (similarity {each.similarity:.2f})" for each in related]
    lines += [f"Resembles revoked note #{e.note_id} ({e.revoked_date}: {e.reason[:200]}): {e.title}" for e in revoked]
    lines += [f"Arcs {state}: {ids}" for state, ids in arcs.items() if ids]
    lines += [f"To learn when it goes stale, anchor it, perhaps to: {', '.join(suggestions)}"] if suggestions else []
    distilled = arcs if arguments.distilled_from else None
    return RememberReply(note.id, "\n".join(lines), outcome.is_new, related, revoked, suggestions, distilled)


class CommitArguments(msgspec.Struct):
    sha: str
    subject: str = ""
    branch: str = ""
    files: list[str] = []


class CommitReply(msgspec.Struct):
    note_id: int


def note_commit(call: Call, arguments: CommitArguments) -> CommitReply:
    from ....memory.notes import Relations, prepare, remember
    from ....memory.secrets import redacted
    from .resume import open_task

    if not re.fullmatch(r"[0-9a-fA-F]{4,64}", sha := arguments.sha.strip()):
        raise ArgumentError("sha", "expected a commit's hash")
    notebook, files = call.notebook, [name[:300] for name in arguments.files[:10]]
    more = f", and {len(arguments.files) - len(files)} more" if len(arguments.files) > len(files) else ""
    with notebook.reading() as pages:
        task = open_task(pages, notebook, call.sessions)
    lines = [
        f"Commit {sha[:12]}: {' '.join(arguments.subject[:LONGEST_LINE].split())}",
        arguments.branch and f"Branch: {arguments.branch[:200]}",
        files and f"Files: {', '.join(files)}{more}",
        task and f"Active task: #{task.id}",
    ]
    content = redacted(printable("\n".join(line for line in lines if line)))
    note = Note(content, priority="low", tags=[COMMIT_TAG], agent="git-post-commit-hook", provenance="auto")
    prepare(notebook, note, "system", allow_sensitive=True)
    return CommitReply(remember(notebook, note, Relations(), "system").note.id)


REMEMBER = Operation(
    "remember",
    "POST",
    "Save a note for later sessions. Kinds: directive (a standing rule, delivered in every session), gotcha "
    "(delivered when its anchored file is touched), operational (how to build and run), task, finding, "
    "reference, decision.",
    RememberArguments,
    _remember,
    field_as_text("message"),
    effect="adds",
    rest_only=("session_id", "actor"),
    lenient=("kind", "priority"),
)
COMMIT_NOTE = Operation(
    "commit-note", "POST", "Note a commit, as the git hook does.", CommitArguments, note_commit, effect="adds"
)
