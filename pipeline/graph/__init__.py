"""The code graph: who defines, calls and imports what.

Each file stores only its own facts, and edges are resolved when they are asked for. This package names no language:
what differs between them is declared in pipeline/languages.

Start with graph.py, which lists the questions. Each is answered in locator.py, references.py, calls.py,
implementations.py, impact.py, changes.py, routes.py, clients.py or overview.py. Those rest on resolver.py (an
expression), hierarchy.py (a type's members), linker.py (a name from another file), store.py (finding files) and
source.py (one file).
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
