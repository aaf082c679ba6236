"""A network namespace that has loopback alone, so that nothing run in it can reach another machine."""

import contextlib
import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import threading

import psutil
import pytest

from ..processes import VECTR, eventually

# It keeps the namespace alive. A socket stays in the namespace where it was made, so it also makes one for each byte
# that it is sent: that is how the test, which is outside, listens and connects inside.
_KEEPER = """
import fcntl, socket, struct
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
channel = socket.socket(fileno=0)
channel.send(b".")
while channel.recv(1):
    with socket.socket() as made:
        socket.send_fds(channel, [b"."], [made.fileno()])
"""


class LoopbackNetwork:
    def __init__(self):
        if not (shutil.which("unshare") and shutil.which("nsenter")):
            pytest.skip("the agents run in a network namespace, which needs Linux's unshare and nsenter")
        self._channel, theirs = socket.socketpair()
        self._channel_lock = threading.Lock()
        with theirs:
            command = ["unshare", "--map-root-user", "--net", sys.executable, "-I", "-S", "-c", _KEEPER]
            self._keeper = subprocess.Popen(command, stdin=theirs, stderr=subprocess.PIPE, text=True)
        if not self._channel.recv(1):
            self._channel.close()
            pytest.skip(f"no network namespace can be made here: {self._keeper.communicate()[1].strip()}")
        self._nsenter = [shutil.which("nsenter"), f"--target={self._keeper.pid}", "--user", "--net"]

    def command(self, *arguments):
        """The command line that runs a program inside."""
        return [*self._nsenter, "--preserve-credentials", *map(str, arguments)]

    def run(self, *arguments, cwd=None, env=None, code=0):
        """Run a program inside, and check its exit code unless `code` is None. `env` is its whole environment."""
        done = subprocess.run(
            self.command(*arguments),
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert code in (None, done.returncode), done.stdout + done.stderr
        return done

    def vectr(self, *arguments, cwd=None, code=0, env=None):
        """Like `support.processes.vectr`, but inside."""
        done = self.run(VECTR, *arguments, cwd=cwd, env=os.environ | (env or {}), code=code)
        assert "Traceback" not in done.stderr
        return done

    def start_vectr(self, root, *flags):
        """Run `vectr start` inside, wait until the workspace is searchable, and return the daemon's port."""
        port = json.loads(self.vectr("start", root, "--json", *flags).stdout)["port"]
        eventually(lambda: self.call(port, "status")["searchable"])
        return port

    def socket(self):
        """A new TCP socket inside."""
        with self._channel_lock:
            self._channel.send(b".")
            _, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
        made = socket.socket(fileno=descriptors[0])
        made.set_inheritable(False)
        return made

    def call(self, port, operation, **arguments):
        """The JSON reply to an operation of the daemon that listens inside on this port."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.sock = self.socket()
            connection.sock.connect(("127.0.0.1", port))
            method, body = ("POST", json.dumps(arguments)) if arguments else ("GET", None)
            connection.request(method, f"/v1/{operation}", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            reply = json.load(response)
        assert response.status < 300, reply
        return reply

    def close(self):
        """End whatever still runs inside."""
        ours = os.readlink(f"/proc/{self._keeper.pid}/ns/net")
        assert ours != os.readlink("/proc/self/ns/net")
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if os.readlink(f"/proc/{process.pid}/ns/net") == ours:
                    process.kill()
        self._channel.close()
        self._keeper.communicate()
