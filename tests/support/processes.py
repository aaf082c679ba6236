import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
from vectr.api.client import Client, UnreachableError

from .local import Asking

VECTR = str(Path(sys.executable).with_name("vectr"))


def vectr(*arguments, cwd=None, code=0, env=None):
    done = subprocess.run(
        [VECTR, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert "Traceback" not in done.stderr
    assert done.returncode == code, done.stderr
    return done


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while True:
        with contextlib.suppress(UnreachableError):
            if result := check():
                return result
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def our_processes(role=None):
    """Every Vectr process that uses this test's cache, whoever its parent is now."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            command = process.cmdline()
            is_vectr = "vectr.cli" in command or VECTR in command
            if is_vectr and role in (None, *command):
                found += [process] if process.environ().get("VECTR_CACHE_DIR") == os.environ["VECTR_CACHE_DIR"] else []
    return found


class Daemon(Asking):
    def __init__(self, root, *flags, env=None):
        self.root = root
        self.facts = json.loads(vectr("start", root, "--json", *flags, env=env).stdout)
        self.port = self.facts["port"]
        self.url = self.facts["mcp_url"]

    def call(self, operation, **arguments):
        return Client(self.port).request(f"/v1/{operation}", arguments or None)

    def wait(self, state="searchable", seconds=60):
        eventually(lambda: self.status()[state], seconds)
        return self

    def sees(self, word, *paths):
        eventually(lambda: self.holding(word) == sorted(paths))

    def stop(self):
        vectr("stop", self.root)
