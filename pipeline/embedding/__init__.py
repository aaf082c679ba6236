"""The model: getting it, running it, and never running it twice on one text."""

import os

import lazy_loader

# Both libraries report usage by default, and read these when they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
