"""Records: texts with metadata, in named collections. They belong to no repository."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
