from .conversation import Conversation as Conversation, ConversationMemory as ConversationMemory, Limits as Limits
