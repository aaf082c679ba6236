"""Everything that Vectr knows about particular languages, and what a path says about a file's role.

A language whose calls are resolved is a folder here, with its tree-sitter queries and one `Language`. Those whose calls
are matched by name share by_name/, and plain.py lists those that are not parsed.
Start with language.py. To add a language, follow docs/how-to/add-a-language.md.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
