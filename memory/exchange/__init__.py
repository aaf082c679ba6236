"""Notes in and out: MEMORY.md, other Markdown, and Vectr 1.12's database.

blocks.py defines the format of MEMORY.md, and export.py writes it. importer.py and legacy.py each read a source into
a batch, which adoption.py saves. sections.py keeps the notes of a person's file in step with it, and sources.py says
which notes came from that file.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
