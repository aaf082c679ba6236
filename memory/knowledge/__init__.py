"""The knowledge base: documents in chunks, and facts in categories. It belongs to no repository.

Start at `Documents` in documents.py, which reads files (access.py), finds their sections (formats.py) and cuts those
into chunks (chunking.py). Documents and `Facts` are stored alike: see groups.py. What is kept for zvec-mcp's users is
in settings.py.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
