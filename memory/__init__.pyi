from .conversations import ConversationMemory as ConversationMemory
