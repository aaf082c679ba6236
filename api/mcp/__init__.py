"""The Model Context Protocol, over HTTP and stdio. Start at protocol.py; tools.py turns operations into tools."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
