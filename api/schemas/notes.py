"""Saving notes and finding them again. lifecycle.py has what changes a note afterwards."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ...memory.notes import EventName, Kind, Priority, Scope
from ..operation import NOT_IN_TOOL, PATH, CliCommand, Flag, McpTool, NoArguments, Operation, Positional, Text

EditorSession = Annotated[str, Meta(description="The editor's session."), NOT_IN_TOOL]
ClaimedActor = Annotated[
    Literal["agent", "human"] | None,
    Meta(description="A person, unless a program that acts for an agent says so."),
    NOT_IN_TOOL,
]

_TRIGGERS = (
    "When to deliver it. Keys: path, command (globs), symbol, semantic (true), event "
    "(session-start, prompt-submit, pre-edit, pre-run, pre-commit, post-compaction), not_before, cooldown."
)
_LABEL_FLAGS = {
    "tags": Flag(metavar="TAG", help="repeat it, or use commas"),
    "priority": Flag(help="high, medium or low", parse=str),
    "kind": Flag(help="directive, task, gotcha, operational, finding, reference or decision", parse=str),
}


class RememberArguments(Struct):
    content: str | None = None
    content_file: Annotated[str | None, Meta(description="Instead of content.")] = None
    kind: Kind = "finding"
    priority: Priority = "medium"
    title: str = ""
    tags: list[str] = []
    anchors: Annotated[list[str], Meta(description="path, path::Symbol or Symbol."), PATH] = []
    triggers: Annotated[list[dict], Meta(description=_TRIGGERS)] = []
    scope: Scope | None = None
    pin: bool = False
    share: Annotated[bool, Meta(description="In git, for the team. Only if asked.")] = False
    agent: Annotated[str, Meta(description="Who writes it.")] = ""
    provenance: Literal["agent", "auto"] = "agent"
    user_quote: Annotated[str, Meta(description="The user's own words within content.")] = ""
    supersedes: Annotated[int | None, Meta(description="An outdated note.")] = None
    contradicts: Annotated[int | None, Meta(description="A wrong note.")] = None
    distilled_from: Annotated[list[int], Meta(description="Arc ids.")] = []
    allow_sensitive: bool = False
    session_id: EditorSession = ""
    actor: ClaimedActor = None


class RelatedNote(Struct):
    note_id: int
    title: str
    kind: str
    priority: str
    similarity: float
    created_at: float


class RevokedRelated(Struct):
    note_id: int
    title: str
    similarity: float
    revoked_date: str
    reason: str


class RememberReply(Struct):
    note_id: int
    message: Text
    # False where the same text was there already.
    created: bool
    related: list[RelatedNote]
    revoked_related: list[RevokedRelated]
    proxy_anchor_suggestions: list[str]
    distilled: dict[str, list[int]] | None
    shared: bool = False
    # From the repository's root. Empty for a private note.
    shared_file: str = ""


REMEMBER = Operation(
    name="remember",
    description="Save a note for later sessions. A directive is a standing rule, "
    "a gotcha arrives when its anchored file is touched, operational is how to build and run.",
    arguments=RememberArguments,
    reply=RememberReply,
    needs="notes",
    effect="adds",
    route="POST /v1/remember",
    tool=McpTool("vectr_remember", lenient=("kind", "priority"), is_always_loaded=True),
    command=CliCommand(
        "remember",
        help="save a note",
        arguments={
            "content": Positional(
                words=True, required=True, metavar="text", help="the note; - reads it from standard input"
            ),
            **_LABEL_FLAGS,
            "title": Flag(help="its index line (default: its first line)"),
            "anchors": Flag("--anchor", metavar="PATH", help="a path, path::Symbol, or a unique symbol"),
            "triggers": Flag("--trigger", metavar="JSON", help="when to deliver it"),
            "scope": Flag(help="workspace, repo, branch or path-subtree", parse=str),
            "pin": Flag(help="make it lead every recall"),
            "share": Flag(help="put it in .vectr/notes, where git shares it with the team"),
            "supersedes": Flag(metavar="N", parse=str),
            "contradicts": Flag(metavar="N", parse=str),
            "allow_sensitive": Flag(help="accept text that looks like a secret"),
        },
        hidden=("content_file", "provenance", "user_quote", "distilled_from", "session_id", "actor"),
    ),
)


class RecallArguments(Struct):
    query: Annotated[str, Meta(description="Plain words or an identifier.")] = ""
    note_id: Annotated[int | None, Meta(description="One note, whole, with its history.")] = None
    detail: Literal["index", "full"] = "index"
    tags: list[str] = []
    priority: Priority | None = None
    kind: Kind | None = None
    sort_by: Literal["relevance", "recency", "priority", "chronological"] = "relevance"
    max_age_days: Annotated[float, Meta(ge=0)] | None = None
    stale: Annotated[bool, Meta(description="Only notes whose code has changed, and why.")] = False
    boot: Annotated[bool, Meta(description="What a session starts with.")] = False
    limit: Annotated[int, Meta(ge=1, le=100)] = 10
    offset: Annotated[int, Meta(ge=0)] = 0
    min_similarity: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None, Meta(description="A least cosine."), NOT_IN_TOOL
    ] = None
    file_path: Annotated[str, Meta(description="Deliver the notes for this file."), NOT_IN_TOOL] = ""
    command: Annotated[str, Meta(description="Deliver the notes for this shell command."), NOT_IN_TOOL] = ""
    events: Annotated[list[EventName], Meta(description="Deliver the notes for these events."), NOT_IN_TOOL] = []
    hook_event: Annotated[Literal["SessionStart", "UserPromptSubmit", "PreToolUse"] | None, NOT_IN_TOOL] = None
    session_id: EditorSession = ""
    surface: Annotated[Literal["mcp", "cli"], Meta(description="With cli, ids have no #."), NOT_IN_TOOL] = "mcp"


class StaleCommit(Struct):
    hash: str
    author: str
    committed_at: float
    subject: str


class StaleAnchor(Struct):
    # Where it is now.
    anchor: str
    # What has become of it, as in "src/billing.py::total changed".
    change: str
    # The commit in words, or else what can be known.
    explanation: str
    # The commit that made the note stale. None unless that is certain.
    commit: StaleCommit | None
    # Whether the note still holds for the last commit.
    uncommitted: bool
    # Up to 30 lines of a unified diff, from the code for which the note held to the code as it is now. It may be empty.
    diff: str


class NoteStaleness(Struct):
    note_id: int
    causes: list[StaleAnchor]


class RecallReply(Struct):
    notes: Text
    note_ids: list[int]
    # Why each stale note is so. Only a recall by id, with detail=full or with stale looks for that.
    stale: list[NoteStaleness] | None = None


RECALL = Operation(
    name="recall",
    description="Find saved notes by meaning and by words. It lists index lines; detail=full gives bodies.",
    arguments=RecallArguments,
    reply=RecallReply,
    needs="notes",
    route="POST /v1/recall",
    tool=McpTool("vectr_recall"),
    command=CliCommand(
        "recall",
        help="find notes, or list them",
        arguments={
            "query": Positional(words=True),
            "note_id": Flag("--id", metavar="N", parse=str),
            "detail": Flag(help="index or full", parse=str),
            **_LABEL_FLAGS,
            "sort_by": Flag(help="relevance, recency, priority or chronological", parse=str),
            "max_age_days": Flag(metavar="DAYS", help="leave out older notes"),
            "stale": Flag(help="only notes whose code has changed, each with the commit"),
            "limit": Flag(help="how many"),
            "min_similarity": Flag(metavar="COSINE", help="leave out notes below it"),
        },
        hidden=("offset", "file_path", "command", "events", "hook_event", "session_id", "surface"),
    ),
)


class ResumeArguments(Struct):
    session_id: EditorSession = ""


class NoteSummary(Struct):
    note_id: int
    kind: str
    priority: str
    title: str
    created_at: float
    anchors: list[str]
    stale: bool
    shared: bool = False


class SnapshotSummary(Struct):
    snapshot_id: str
    label: str
    created_at: float
    note_count: int


class ResumeReply(Struct):
    last_task: NoteSummary | None
    gotchas: list[NoteSummary]
    snapshot: SnapshotSummary | None
    gotchas_truncated: bool
    formatted: Text
    # The branch's open tasks besides the last.
    other_tasks: list[NoteSummary] = []


RESUME = Operation(
    name="resume",
    description="Pick up where work stopped: the open tasks, latest snapshot and gotchas.",
    arguments=ResumeArguments,
    reply=ResumeReply,
    needs="notes",
    route="GET /v1/resume",
    tool=McpTool("vectr_resume"),
    command=CliCommand("resume", help="show where work stopped", hidden=("session_id",)),
)


class SnapshotArguments(Struct):
    label: str
    session_id: str = ""


class SnapshotReply(Struct):
    snapshot_id: str
    label: str
    message: Text


SNAPSHOT = Operation(
    name="snapshot",
    description="Save a named checkpoint.",
    arguments=SnapshotArguments,
    reply=SnapshotReply,
    needs="notes",
    effect="repeats",
    route="POST /v1/snapshot",
    tool=McpTool("vectr_snapshot"),
    command=CliCommand(
        "snapshot", arguments={"label": Positional(words=True, help="its name")}, hidden=("session_id",)
    ),
)


class SnapshotList(Struct):
    snapshots: list[SnapshotSummary]
    formatted: Text


SNAPSHOT_LIST = Operation(
    name="snapshot_list",
    description="List the checkpoints.",
    arguments=NoArguments,
    reply=SnapshotList,
    needs="notes",
    route="GET /v1/snapshots",
    tool=McpTool("vectr_snapshot_list"),
    command=CliCommand("snapshot-list"),
)


class CommitArguments(Struct):
    sha: str
    subject: str = ""
    branch: str = ""
    files: list[str] = []


class CommitReply(Struct):
    note_id: int


COMMIT_NOTE = Operation(
    name="commit_note",
    description="Note a commit, as the git hook does.",
    arguments=CommitArguments,
    reply=CommitReply,
    needs="notes",
    effect="adds",
    route="POST /v1/commit-note",
)
