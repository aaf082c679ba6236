"""Delivering notes to callers that are not an editor's hook, and looking into what is delivered."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from ...memory.notes import EventName
from ..operation import PATH, CliCommand, Flag, McpTool, NoArguments, Operation, Text


class EvictReply(Struct):
    hint: Text
    should_evict: bool


EVICT_HINT = Operation(
    name="evict_hint",
    description="List retrieved code that can leave the context and be fetched again.",
    arguments=NoArguments,
    reply=EvictReply,
    needs="daemon",
    route="GET /v1/evict-hint",
    tool=McpTool("vectr_evict_hint"),
)


class ProactiveArguments(Struct):
    text: Annotated[str, Meta(description="The prompt.")] = ""
    file_paths: Annotated[list[str], PATH] = []
    edited_file_paths: list[str] = []
    symbols: list[str] = []
    commands: Annotated[list[str], Meta(description="Shell commands.")] = []
    session_id: str = ""
    turn: Annotated[str, Meta(description="It changes with each prompt. Without it, each call is a turn.")] = ""
    opening: Annotated[str, Meta(description="It changes when the conversation is compacted.")] = ""
    channel: str = "proxy"
    structural_only: bool = False
    defer_charge: Annotated[bool, Meta(description="Count the notes as delivered only once confirmed.")] = False
    confirm_token: Annotated[str, Meta(description="A delivery_token whose notes did arrive.")] = ""


class ProactiveReply(Struct):
    context: str = ""
    item_count: int = 0
    anchor_ids: list[str] = []
    scores: list[float] = []
    delivery_token: str = ""
    charge_deferred: bool = False


PROACTIVE = Operation(
    name="proactive",
    description="The notes for a model's request, as the proxy asks.",
    arguments=ProactiveArguments,
    reply=ProactiveReply,
    # With memory off it answers with no notes, so that the proxy's request goes on.
    needs="daemon",
    route="POST /v1/proactive",
)


class TriggerTestArguments(Struct):
    events: list[EventName] = []
    file_paths: Annotated[list[str], Meta(description="Files that are touched."), PATH] = []
    command: Annotated[str, Meta(description="A shell command that is about to run.")] = ""
    prompt: str = ""
    cwd: Annotated[str, Meta(description="Where the command runs."), PATH] = ""
    session_id: Annotated[str, Meta(description="Take this session's ledger into account.")] = ""


class TriggerVerdict(Struct):
    note_id: int
    title: str
    reason: str


class TriggerTestReply(Struct):
    text: str
    delivered: list[TriggerVerdict]
    quiet: list[TriggerVerdict]


TRIGGER_TEST = Operation(
    name="trigger_test",
    description="What a moment would deliver, and why not the rest.",
    arguments=TriggerTestArguments,
    reply=TriggerTestReply,
    needs="notes",
    route="POST /v1/trigger/test",
    command=CliCommand(
        "triggers test",
        help="show what an event would deliver, and why other notes stay quiet",
        arguments={
            "events": Flag("--event", metavar="EVENT", help="such as session-start or post-compaction"),
            "file_paths": Flag("--file", metavar="FILE", help="a file that is read or edited"),
            "command": Flag(metavar="LINE"),
            "prompt": Flag(metavar="TEXT", help="what the user types"),
            "session_id": Flag("--session", metavar="ID", help="leave out what this session has had"),
        },
        hidden=("cwd",),
    ),
)


class SessionArguments(Struct):
    session_id: str = ""


class ResetReply(Struct):
    reset: bool


TRIGGER_RESET = Operation(
    name="trigger_reset",
    description="Let a session's notes arrive again.",
    arguments=SessionArguments,
    reply=ResetReply,
    needs="notes",
    route="POST /v1/trigger/reset",
)


class BoundaryReply(Struct):
    text: Text
    arcs_pending: int


BEFORE_COMPACTION = Operation(
    name="before_compaction",
    description="What a compaction's summary is asked to keep.",
    arguments=NoArguments,
    reply=BoundaryReply,
    needs="daemon",
    route="GET /v1/boundary/precompact",
)

CALL_COUNTS = Operation(
    name="call_counts",
    description="How often each tool was called since the daemon started.",
    arguments=NoArguments,
    reply=dict[str, Any],
    needs="daemon",
    route="GET /v1/call_counts",
)


class CountsReset(Struct):
    reset: bool
    previous_counts: dict[str, int]


RESET_CALL_COUNTS = Operation(
    name="reset_call_counts",
    description="Set those counts back to zero.",
    arguments=NoArguments,
    reply=CountsReset,
    needs="daemon",
    route="DELETE /v1/call_counts",
)
