"""From a model's name to an ONNX graph and a tokenizer in the cache. A model is run exactly, or refused.

Start with `build.py`. It uses `download.py` to get the files and `conventions.py` to read how they are meant to be
used. The graph comes from `modernbert.py`, from the model's own files, or from `optimum_export.py`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
