"""Learning from what an agent runs.

An episode is one shell command or edit. An arc leads from a command's failure to its success, and waits for an agent
to distill a note from it. Start at `record_episode` in repository.py. Until then, recurrence.py finds
its fix when the error occurs again.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
