"""Conversation memory, for programs that talk to a model themselves."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from ..operation import Operation

_Count = Annotated[int, Meta(ge=0, le=10_000)]


class ConversationArguments(Struct):
    id: Annotated[str, Meta(min_length=1, max_length=500, description="The conversation, as in the path.")]


class CompactArguments(ConversationArguments):
    messages: Annotated[list[dict], Meta(description="In OpenAI's or Anthropic's shape.")]
    top_k: Annotated[_Count, Meta(description="How many earlier turns to bring back.")] = 5
    recent: Annotated[_Count, Meta(description="How many turns before the current one to keep.")] = 6
    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    pinned: Annotated[list[int], Meta(description="Indices of messages that are always kept from now on.")] = []


class MessagesReply(Struct):
    messages: list[Any]


COMPACT_CONVERSATION = Operation(
    name="compact_conversation",
    description="Store a conversation's new turns, and return those for the next request.",
    arguments=CompactArguments,
    reply=MessagesReply,
    needs="user_memory",
    effect="adds",
    route="POST /v1/conversations/{id}/compact",
)


class TurnSearchArguments(ConversationArguments):
    query: str
    limit: Annotated[int, Meta(ge=1, le=1_000)] = 10


SEARCH_CONVERSATION = Operation(
    name="search_conversation",
    description="Its turns that fit a query, best first.",
    arguments=TurnSearchArguments,
    reply=MessagesReply,
    needs="user_memory",
    route="POST /v1/conversations/{id}/search",
)


class DeletedTurns(Struct):
    deleted: int


FORGET_CONVERSATION = Operation(
    name="forget_conversation",
    description="Erase a conversation.",
    arguments=ConversationArguments,
    reply=DeletedTurns,
    needs="user_memory",
    effect="destroys",
    route="DELETE /v1/conversations/{id}",
)
