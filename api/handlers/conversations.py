"""Conversation memory over REST."""

from ...memory.conversations import Conversation, Limits
from ...memory.memory import Memory
from ..errors import ArgumentError
from ..schemas.conversations import (
    CompactArguments,
    ConversationArguments,
    DeletedTurns,
    MessagesReply,
    TurnSearchArguments,
)

_EMBEDDING_SECONDS = 30


def compact_conversation(arguments: CompactArguments, user_memory: Memory) -> MessagesReply:
    limits = Limits(top_k=arguments.top_k, recent=arguments.recent, max_tokens=arguments.max_tokens)
    return MessagesReply(_open(user_memory, arguments.id).compact(arguments.messages, limits, arguments.pinned))


def search_conversation(arguments: TurnSearchArguments, user_memory: Memory) -> MessagesReply:
    if not arguments.query.strip():
        raise ArgumentError("query", "must not be empty")
    return MessagesReply(_open(user_memory, arguments.id).search(arguments.query, arguments.limit))


def forget_conversation(arguments: ConversationArguments, user_memory: Memory) -> DeletedTurns:
    return DeletedTurns(_open(user_memory, arguments.id).forget())


def _open(memory: Memory, conversation_id: str) -> Conversation:
    memory.loader.load()  # A caller is better served a second later than by lexical search alone.
    return Conversation(memory, conversation_id, _EMBEDDING_SECONDS)
