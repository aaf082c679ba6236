"""Anchors: which code a note is about, and whether that code is still as it was.

anchor.py has the stored form. checkout.py reads the working copy and makes anchors, and inspection.py compares them
with it later. renames.py follows a symbol, and lookup.py finds one by its bare name. causes.py says why an anchor is
stale, from what history.py finds in git. Checking an anchor never writes to its note.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
