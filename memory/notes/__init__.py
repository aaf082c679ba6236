"""Notes: what agents and people save about a repository, and how it is found, changed and erased.

Start with `Notes` in operations.py, whose methods are the operations, and `Note` in model.py. Behind them are
repository.py (storage), write.py, lifecycle.py and erasure.py (changes), read.py (queries), render.py (text) and
trust.py (who may change what).
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
