"""When things run: the processes of a workspace's daemon, and the jobs that they pass to each other.

`launcher.py` starts `supervisor.py`, which keeps the API, one `watcher.py` and a `pool.py` of `worker.py` running.
The watcher marks changed files in the catalog, and its `scheduler.py` turns whatever is pending into `jobs.py`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
