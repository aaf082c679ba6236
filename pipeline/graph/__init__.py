"""Who defines, calls and imports what. Each file stores only its own facts; edges are resolved when asked for."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
