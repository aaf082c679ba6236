"""Learning from commands. An episode is one command or edit; an arc is a failure with the success that followed."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ...memory.lessons import Arc, Episode, Observed
from ..operation import McpTool, Operation, Text

_Limit = Annotated[int, Meta(ge=1, le=1_000)]


class DistillArguments(Struct):
    dismiss: list[int] = []
    reason: str = ""


class DistillReply(Struct):
    text: Text


DISTILL = Operation(
    name="distill",
    description="Review commands that failed and then passed, to keep the lessons. dismiss drops arcs, with a reason.",
    arguments=DistillArguments,
    reply=DistillReply,
    needs="notes",
    effect="adds",
    tool=McpTool("vectr_distill"),
)


class EpisodeReply(Struct):
    episode_id: int


ADD_EPISODE = Operation(
    name="add_episode",
    description="Record a shell command or an edit.",
    arguments=Observed,
    reply=EpisodeReply,
    needs="notes",
    effect="repeats",
    route="POST /v1/episode",
)


class EpisodesArguments(Struct):
    session_id: str | None = None
    arc_id: int | None = None
    since_ts: float | None = None
    until_ts: float | None = None
    limit: _Limit = 100


class EpisodesReply(Struct):
    episodes: list[Episode]


LIST_EPISODES = Operation(
    name="list_episodes",
    description="The recorded commands and edits, newest first.",
    arguments=EpisodesArguments,
    reply=EpisodesReply,
    needs="notes",
    route="GET /v1/episodes",
)


class ArcsArguments(Struct):
    status: Literal["pending", "resolved", "all"] = "pending"
    limit: _Limit = 10


class ArcsReply(Struct):
    arcs: list[Arc]
    total_pending: int


LIST_ARCS = Operation(
    name="list_arcs",
    description="Failures with the success that followed, oldest first.",
    arguments=ArcsArguments,
    reply=ArcsReply,
    needs="notes",
    route="GET /v1/arcs",
)


class DismissArguments(Struct):
    arc_ids: list[int]
    reason: str


class DismissReply(Struct):
    resolved: list[int]
    unresolved: list[int]


DISMISS_ARCS = Operation(
    name="dismiss_arcs",
    description="Settle arcs that teach nothing.",
    arguments=DismissArguments,
    reply=DismissReply,
    needs="notes",
    effect="adds",
    route="POST /v1/arcs/dismiss",
)
