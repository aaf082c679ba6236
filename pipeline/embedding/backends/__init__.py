"""The two ways to run a model: `onnx.py` on this machine, and `http.py` through an OpenAI-compatible endpoint.

`on_demand.py` runs the first in a child process, for a server that is to give the model back while it is idle.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
