"""A proxy in front of Anthropic's Messages API, which adds notes for editors that have no hooks.

relay.py passes requests and replies on, and injector.py adds the notes to a request.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
