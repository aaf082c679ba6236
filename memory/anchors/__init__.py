"""What a note is about in the code, and whether that still is as it was. A check never writes to the note."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
