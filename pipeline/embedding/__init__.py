"""Turning text into vectors: choosing a model, getting it ready, running it, and caching what it computed.

Start with `model.py`, whose `EmbeddingModel` is the way in: `prepare()` it once, then `load()` it and `embed` texts.
It hands over to `builder/` (download and convert a local model) and `backends/` (run it with onnxruntime, or call an
endpoint). Both load lazily, and share only `types.py`. `cache.py` keeps vectors, so that no text is embedded twice.
"""

import os

import lazy_loader

# Both libraries report usage by default, and read these when they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
