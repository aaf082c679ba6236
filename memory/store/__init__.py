"""The user's data: collections of items in one SQLite database, durable, versioned and optionally encrypted."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
