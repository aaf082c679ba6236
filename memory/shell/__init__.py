"""What a shell command line or a patch does, as far as its text tells. Nothing is ever run.

Start at `read_command` in commands.py. exposure.py tells which commands handle secrets.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
