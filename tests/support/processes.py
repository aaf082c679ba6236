"""Running Vectr as a user does: its commands, and real daemons."""

import contextlib
import io
import json
import os
import subprocess
import sys
import sysconfig
import textwrap
import time
from pathlib import Path
from unittest import mock

import psutil
from vectr.api.client import Client, UnreachableError
from vectr.cli.dispatch import dispatch

from .local import Asking

VECTR = str(Path(sysconfig.get_path("scripts"), "vectr" + sysconfig.get_config_var("EXE")))
# Installers need the user's own settings and caches, which each test hides.
USERS_ENVIRONMENT = dict(os.environ)


def vectr(*arguments, cwd=None, code=0, env=None):
    """Run a command in a process of its own, and check its exit code."""
    done = subprocess.run(
        [VECTR, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=240,
    )
    assert "Traceback" not in done.stderr
    assert done.returncode == code, done.stderr
    return done


def vectr_in_process(*arguments, cwd=".", code=0, env=None):
    """Like `vectr`, but in this process, which saves starting Python."""
    stdout, stderr = io.StringIO(), io.StringIO()
    with (
        contextlib.chdir(cwd),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
        mock.patch.dict(os.environ, env or {}),
        mock.patch.object(sys, "argv", ["vectr", *map(str, arguments)]),
        mock.patch.object(sys, "stdin", io.StringIO()),
        mock.patch("signal.signal"),
    ):
        try:
            dispatch()
        except SystemExit as ending:
            assert ending.code == code, stderr.getvalue()
    return subprocess.CompletedProcess(arguments, code, stdout.getvalue(), stderr.getvalue())


def customized(tmp_path, code):
    """An environment in which Python runs this code as it starts."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(textwrap.dedent(code))
    return {"PYTHONPATH": str(tmp_path / "site")}


def eventually(check, seconds=60):
    """Wait until `check` gives a true value, and return it."""
    deadline = time.monotonic() + seconds
    while True:
        with contextlib.suppress(UnreachableError):
            if result := check():
                return result
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def our_processes(role=None):
    """Every Vectr process that uses this test's cache, whoever its parent is now."""
    found = {}
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            command = process.cmdline()
            if not ("vectr.cli" in command or VECTR in command) or (role and role not in command):
                continue
            if process.environ().get("VECTR_CACHE_DIR") == os.environ["VECTR_CACHE_DIR"]:
                found[process] = process.ppid(), command
    # Between its fork and its exec, a child such as git still has the command line of the role that started it.
    own = {(process.pid, tuple(command)) for process, (_, command) in found.items()}
    return [process for process, (parent, command) in found.items() if (parent, tuple(command)) not in own]


class Daemon(Asking):
    """A real daemon. Its `vectr start` runs in this process, unless `env` may change how Python starts."""

    def __init__(self, root, *flags, env=None):
        self.root = root
        run = vectr if env else vectr_in_process
        self.facts = json.loads(run("start", root, "--json", *flags, env=env).stdout)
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
        vectr_in_process("stop", self.root)
