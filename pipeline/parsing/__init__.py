"""From a file's text to its facts (definitions, imports, calls), its chunks and its index terms.

This package names no language: what differs between them is declared in pipeline/languages.
Start with facts.py for what is extracted, then extraction.py and chunking.py for how.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
