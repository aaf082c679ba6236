from .conversation import Conversation as Conversation, ConversationMemory as ConversationMemory, Limits as Limits

# isort: split
# TEMPORARY
from .messages import parse_messages as read_messages
from .transcript import collection_name as collection_name
