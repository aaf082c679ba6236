"""Editors' hooks: reading each one's dialect, and what is done at each event."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
