"""The user's data: collections of items in one SQLite database, durable, versioned and optionally encrypted.

Start with `Store` in store.py. It opens a `Transaction`, which gives each `Collection` of items (collection.py), and
filters.py selects among them. The rest keeps the data safe: connections.py when files are replaced, erasure.py when
something must leave no trace, and backups.py and recovery.py for copies.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
