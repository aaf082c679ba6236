"""Everything that Vectr knows about particular languages, and what a path says about a file's role.

Each parsed language is a folder here, with its tree-sitter queries and one `Language`; plain.py lists the others.
Start with language.py. To add a language, follow docs/how-to/add-a-language.md.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
