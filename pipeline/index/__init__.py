"""The index of one workspace: what workers write, and how the API reads it.

The catalog (SQLite) records every file, its chunks, its vectors and the work that is pending. Beside it, each shard
has a lexical index (Tantivy) and a vector base (hnswlib). Start with `indexer.py` for writing and `replica.py` for
reading. All SQL is in `schema.sql` and the `catalog*.py` files.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
