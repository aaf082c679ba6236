from .conversation import Conversation as Conversation, Limits as Limits
from .public import ConversationMemory as ConversationMemory

# isort: split
# TEMPORARY: other owners' tests and benchmarks use these.
from .messages import read_messages as read_messages
from .transcript import collection_name as collection_name
