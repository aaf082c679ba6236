"""Which store belongs to a folder.

Start with `Repository` in repository.py. places.py has the records by which a store is matched to its folder.
A daemon uses `StoreLookup`, which follows moves and clones.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
