"""Shared notes: Markdown files in the repository, which travel through git. docs/sharing.md has the rules.

The files are the truth. The store keeps a copy of each for every checkout, so that recall and delivery treat it as
any other note. Start with `CheckoutNotes` in operations.py. Behind it are copies.py (following the files),
transaction.py (writing them), folder.py (finding and reading them), note_format.py and front_matter.py (their text),
baselines.py (what the code was like) and ignore_rules.py (letting git see them). review.py needs no store.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
