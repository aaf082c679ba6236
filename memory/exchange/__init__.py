"""Notes in and out: MEMORY.md, other Markdown, and Vectr 1.12's database."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
