"""The daemon's HTTP server: Falcon on waitress. Start at app.py, which lists every route."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
