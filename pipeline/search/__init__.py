"""Search, grep and fetch over one view of the index.

Start with `searcher.py`, where one search reads top to bottom: query, retrieval, signals, ranking, snippets.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
