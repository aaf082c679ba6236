"""What agents and users have learned, and when to deliver it. `ConversationMemory` is the one public name.

Everything here lives in an SQLite `store`, and is searched by `recall`. A repository's store holds its `notes`, which
`delivery` brings to an agent unasked, and the `lessons` learned from its commands. The user's own store holds
`knowledge`, `records` and `conversations`.
"""

import lazy_loader

# Every command imports this package, and few need numpy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
