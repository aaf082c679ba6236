"""Setting editors up: what Vectr adds to their files, and takes out again.

What differs between editors is declared in api/editors. Start with `workspace.py`, which decides which files to change.
`launcher.py` has the command that those files run. The other modules each edit one kind of file, and leave
everything in it that is not ours as it is.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
