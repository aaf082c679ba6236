"""Conversation memory: every turn is kept, and the few that matter go back into the context.

Start at conversation.py. It reads the caller's messages (messages.py), tells new turns from known ones (alignment.py),
stores them (transcript.py), and ranks the earlier ones (ranking.py).
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
