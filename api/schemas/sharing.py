"""Moving notes into the repository, and back. Neither is a tool: a person decides what the team is told."""

from typing import Annotated

from msgspec import Meta, Struct

from ..operation import CliCommand, Operation, Positional, Text
from .notes import ClaimedActor

_NOTES = {"note_ids": Positional(metavar="N", help="the notes")}


class SharingArguments(Struct):
    note_ids: Annotated[list[int], Meta(min_length=1, max_length=1_000)]
    actor: ClaimedActor = None


class UnsharingArguments(Struct):
    note_ids: Annotated[
        list[int], Meta(max_length=1_000, description="With none, it lists those whose files are not here.")
    ] = []
    actor: ClaimedActor = None


class MovedNote(Struct):
    note_id: int
    # Whether it is shared now.
    shared: bool
    # The file that holds or held it, from the repository's root. Empty if there was none here.
    shared_file: str
    # False if it was so already.
    changed: bool


class SharingReply(Struct):
    notes: list[MovedNote]
    # What the message says beyond one line for each note.
    remarks: list[str]
    message: Text


SHARE = Operation(
    name="share",
    description="Move notes into .vectr/notes, where git shares them with the team.",
    arguments=SharingArguments,
    reply=SharingReply,
    needs="notes",
    effect="adds",
    route="POST /v1/share",
    command=CliCommand("share", arguments=_NOTES, hidden=("actor",)),
)

UNSHARE = Operation(
    name="unshare",
    description="Make shared notes private again, and remove their files. With no id, list those whose files are gone.",
    arguments=UnsharingArguments,
    reply=SharingReply,
    needs="notes",
    effect="adds",
    route="POST /v1/unshare",
    command=CliCommand("unshare", arguments=_NOTES, hidden=("actor",)),
)
