"""Secrets in text.

refusal.py refuses to save a text that surely holds one. redaction.py hides whatever may be one in what Vectr records
by itself, such as commands.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
