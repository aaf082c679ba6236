"""Changing a note that exists, and forgetting it."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from ..legacy import SUPERSEDE_ALIASES
from ..operation import PATH, CliCommand, Flag, McpTool, Operation, Positional, Text
from .notes import ClaimedActor

_NOTE = Positional(metavar="N", help="the note", or_flag="--id")
_REASON = Flag(help="why")
_ANCHOR_ARGUMENTS = {
    "note_id": Flag("--id", metavar="N", help="the note", parse=str),
    "anchors": Positional(metavar="PATH", help="a path, path::Symbol, or a unique symbol"),
}


class ChangeReply(Struct):
    note_id: int
    message: Text


class ForgetArguments(Struct):
    note_id: int | None = None
    all: bool = False


class ForgetReply(Struct):
    deleted: int
    message: Text
    note_id: int | UnsetType = UNSET
    found: bool | UnsetType = UNSET
    # The file from which the erased notes can be restored.
    recovery_copy: str | UnsetType = UNSET


FORGET = Operation(
    name="forget",
    description="Erase a note, or all notes of every worktree.",
    arguments=ForgetArguments,
    reply=ForgetReply,
    needs="notes",
    effect="destroys",
    route="POST /v1/forget",
    tool=McpTool("vectr_forget"),
    # The command has an `--all` of its own, which covers every workspace.
    command=CliCommand(
        "forget",
        help="erase a note, or with none named all of this repository's",
        arguments={"note_id": _NOTE},
        hidden=("all",),
        has_failed=lambda _, reply: not reply["found"],
    ),
)


class ClearArguments(Struct):
    keep_copy: Annotated[bool, Meta(description="Keep a recovery copy for a week.")] = False


CLEAR = Operation(
    name="clear",
    description="Erase all notes of every worktree.",
    arguments=ClearArguments,
    reply=ForgetReply,
    needs="notes",
    effect="destroys",
    route="POST /v1/memory/clear",
)


class PinArguments(Struct):
    note_id: int
    pinned: bool = True
    actor: ClaimedActor = None


class PinReply(ChangeReply):
    pinned: bool


PIN = Operation(
    name="pin",
    description="Make a note lead every recall.",
    arguments=PinArguments,
    reply=PinReply,
    needs="notes",
    effect="adds",
    route="POST /v1/pin",
    tool=McpTool("vectr_pin"),
    command=CliCommand(
        "pin", arguments={"note_id": _NOTE, "pinned": Flag("--unpin", help="undo that")}, hidden=("actor",)
    ),
)


class AnchorArguments(Struct):
    note_id: int
    anchors: Annotated[list[str], PATH]


class AnchorReply(ChangeReply):
    attached: list[str]
    already_present: list[str]
    confirmed: list[str]


ANCHOR = Operation(
    name="anchor",
    description="Tie a note to a path, path::Symbol or Symbol. On a stale note, it says that the note still holds.",
    arguments=AnchorArguments,
    reply=AnchorReply,
    needs="notes",
    effect="adds",
    route="POST /v1/anchor",
    tool=McpTool("vectr_anchor"),
    command=CliCommand("anchor", help="tie a note to code, or confirm a stale one", arguments=_ANCHOR_ARGUMENTS),
)


class UnanchorReply(ChangeReply):
    removed: list[str]
    not_present: list[str]


UNANCHOR = Operation(
    name="unanchor",
    description="Remove a note's anchors.",
    arguments=AnchorArguments,
    reply=UnanchorReply,
    needs="notes",
    effect="adds",
    route="POST /v1/unanchor",
    tool=McpTool("vectr_unanchor"),
    command=CliCommand("unanchor", arguments=_ANCHOR_ARGUMENTS),
)


class PromoteArguments(Struct):
    note_id: int
    to: Annotated[str, Meta(description="agent; a person may also choose human.")] = "agent"


class PromoteReply(ChangeReply):
    provenance: str


PROMOTE = Operation(
    name="promote",
    description="Mark an auto note as reviewed.",
    arguments=PromoteArguments,
    reply=PromoteReply,
    needs="notes",
    effect="adds",
    route="POST /v1/promote",
    tool=McpTool("vectr_promote"),
    command=CliCommand(
        "promote",
        help="raise a note's provenance by one step",
        arguments={"note_id": _NOTE, "to": Flag(help="agent or human")},
    ),
)


class RevokeArguments(Struct):
    note_id: int
    reason: str
    actor: ClaimedActor = None


REVOKE = Operation(
    name="revoke",
    description="Mark a note as wrong. It stays visible as a warning.",
    arguments=RevokeArguments,
    reply=ChangeReply,
    needs="notes",
    effect="adds",
    route="POST /v1/revoke",
    tool=McpTool("vectr_revoke"),
    command=CliCommand(
        "revoke", help="mark a note as wrong", arguments={"note_id": _NOTE, "reason": _REASON}, hidden=("actor",)
    ),
)


class ReinstateArguments(Struct):
    note_id: int
    reason: str = ""
    actor: ClaimedActor = None


REINSTATE = Operation(
    name="reinstate",
    description="Undo revoke or supersede.",
    arguments=ReinstateArguments,
    reply=ChangeReply,
    needs="notes",
    effect="adds",
    route="POST /v1/reinstate",
    tool=McpTool("vectr_reinstate"),
    command=CliCommand(
        "reinstate",
        help="undo revoke or supersede, or keep a note that an agent flagged",
        arguments={"note_id": _NOTE, "reason": _REASON},
        hidden=("actor",),
    ),
)


class DoneArguments(Struct):
    note_id: int
    done: Annotated[bool, Meta(description="false reopens it.")] = True
    actor: ClaimedActor = None


class DoneReply(ChangeReply):
    done: bool


DONE = Operation(
    name="done",
    description="Mark a task as done. It stops arriving, and recall still finds it.",
    arguments=DoneArguments,
    reply=DoneReply,
    needs="notes",
    effect="adds",
    route="POST /v1/done",
    tool=McpTool("vectr_done"),
    command=CliCommand(
        "done",
        help="mark a task as done",
        arguments={"note_id": _NOTE, "done": Flag("--reopen", help="undo that")},
        hidden=("actor",),
    ),
)


class SupersedeArguments(ReinstateArguments):
    superseded_by: int | None = None


SUPERSEDE = Operation(
    name="supersede",
    description="Retire a note that is out of date.",
    arguments=SupersedeArguments,
    reply=ChangeReply,
    needs="notes",
    effect="adds",
    route="POST /v1/supersede",
    tool=McpTool("vectr_supersede"),
    command=CliCommand(
        "supersede",
        arguments={
            "note_id": _NOTE,
            "reason": _REASON,
            "superseded_by": Flag("--by", metavar="N", help="its successor", parse=str),
        },
        hidden=("actor",),
    ),
    aliases=SUPERSEDE_ALIASES,
)
