"""The knowledge base: documents in chunks, and facts in categories. It belongs to no repository."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
