"""The two ways to run a model: `onnx.py` on this machine, and `http.py` through an OpenAI-compatible endpoint."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
