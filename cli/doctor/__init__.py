"""What `vectr doctor` and `vectr why` find out. Start with `checks.py`, which lists the checks.

Each check only looks, and names the command that repairs what it finds.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
