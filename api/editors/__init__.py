"""The editors that Vectr works with, one file each.

Set-up, reset, doctor, `--editor` and the hook route all follow from these declarations. Start with `declaration.py`
for what an editor can declare, and with `gemini.py` for an example. docs/how-to/add-an-editor.md has the steps.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
