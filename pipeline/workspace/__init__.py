"""A workspace's folders and files: which files count, and the only safe ways to read them, write them and run git.

Start with `roots.py` (the `Workspace`) and `listing.py` (the walk that finds its files). The walk applies `ignore.py`
and `skips.py`, and `reading.py` then gives a file's text. A workspace is untrusted, so all access goes through
`files.py` and `git.py`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
