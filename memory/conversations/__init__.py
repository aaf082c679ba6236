"""Conversation memory: every turn is kept, and the few that matter go back into the context."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
