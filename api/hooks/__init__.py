"""The daemon's side of editors' hooks. Start with `handlers.py`, which says what is done at each hook.

`payload.py` reads a hook's input in the dialect that its editor declares in api/editors.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
