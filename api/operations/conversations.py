"""Conversation memory over REST."""

from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import Meta

from ..errors import ArgumentError
from ..service import Call
from .operation import Operation

if TYPE_CHECKING:
    from ...memory.conversations import Conversation

_EMBEDDING_SECONDS = 30
Count = Annotated[int, Meta(ge=0, le=10_000)]


class Named(msgspec.Struct):
    id: Annotated[str, Meta(min_length=1, max_length=500, description="The conversation, as in the path.")]


class CompactArguments(Named):
    messages: Annotated[list[dict], Meta(description="In OpenAI's or Anthropic's shape.")]
    top_k: Annotated[Count, Meta(description="How many earlier turns to bring back.")] = 5
    recent: Annotated[Count, Meta(description="How many turns before the current one to keep.")] = 6
    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    pinned: Annotated[list[int], Meta(description="Indices of messages that are always kept from now on.")] = []


class SearchArguments(Named):
    query: str
    limit: Annotated[int, Meta(ge=1, le=1_000)] = 10


class Messages(msgspec.Struct):
    messages: list[Any]


class Forgotten(msgspec.Struct):
    deleted: int


def _conversation(call: Call, given: Named) -> "Conversation":
    from ...memory.conversations import Conversation

    call.user_memory.loader.load()  # A caller is better served a second later than by words alone.
    return Conversation(call.user_memory, given.id, _EMBEDDING_SECONDS)


def _compact(call: Call, given: CompactArguments) -> Messages:
    from ...memory.conversations import Limits

    limits = Limits(given.top_k, given.recent, given.max_tokens)
    return Messages(_conversation(call, given).compact(given.messages, limits, given.pinned))


def _search(call: Call, given: SearchArguments) -> Messages:
    if not given.query.strip():
        raise ArgumentError("query", "must not be empty")
    return Messages(_conversation(call, given).search(given.query, given.limit))


def _forget(call: Call, given: Named) -> Forgotten:
    return Forgotten(_conversation(call, given).forget())


OPERATIONS = (
    Operation(
        "conversations/{id}/compact",
        "POST",
        "Store a conversation's new turns, and return those for the next request.",
        CompactArguments,
        _compact,
        effect="adds",
    ),
    Operation("conversations/{id}/search", "POST", "Its turns that fit a query, best first.", SearchArguments, _search),
    Operation("conversations/{id}", "DELETE", "Erase a conversation.", Named, _forget, effect="destroys"),
)
