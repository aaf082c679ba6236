"""Records: texts with metadata, in named collections. They belong to no repository.

Start at `Records` in records.py. What is kept for vector-memory's users is in vector_memory.py.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
