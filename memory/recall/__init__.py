"""Searching any collection of the store, lexically and semantically.

Start with `Recall.search` in engine.py, which combines lexical.py (BM25) and semantic.py (calibrated vectors).
loader.py provides the model and embeds the items that have no vector yet. Only it can be imported without numpy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
