"""Learning from what an agent runs: episodes, and the arcs from a failure to the success that followed."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
