"""A small process that kills its parent once their shared standard input closes.

It is run as a script, where the kernel cannot be asked to do this.
"""

import contextlib
import sys

import psutil

if __name__ == "__main__":
    with contextlib.suppress(psutil.Error, KeyboardInterrupt):
        # psutil refuses the kill if the pid has passed to another program meanwhile.
        guarded = psutil.Process(int(sys.argv[1]))
        sys.stdin.buffer.read()
        guarded.kill()
