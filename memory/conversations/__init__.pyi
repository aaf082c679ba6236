from .conversation import Conversation as Conversation, ConversationMemory as ConversationMemory, Limits as Limits

# isort: split
# TEMPORARY
from .transcript import collection_name as collection_name
