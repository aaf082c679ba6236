"""A relay in front of Anthropic's Messages API, which adds notes for editors that have no hooks."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
