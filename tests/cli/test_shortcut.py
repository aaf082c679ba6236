"""A command that is left to the daemon gives just what it gives in its own process."""

import contextlib
import io
import json
import os
import re
import subprocess
import sys
from unittest import mock

import pytest
from support.processes import VECTR, Daemon, eventually, vectr
from support.repo import Repo
from vectr.api.client import Client
from vectr.cli import shortcut
from vectr.cli.dispatch import dispatch
from vectr.pipeline.state import StateFolder

SERVED = [
    "search refund invoice",
    "search refund --json --explain",
    "search refund --path ../web",
    "search refund --path=billing.py",
    "search refund --path !billing.py",
    "search refund --path *.js",
    "search refund -n 0",
    "search refund --max-tokens 100",
    "search caf\udce9",
    "search --exact invoice -C 1",
    "search --exact ESCAPE",
    "search --exact --regex (",
    "fetch billing.py:1-4 missing.py",
    "fetch escape.py",
    "locate refund_invoice",
    "locate billing.py:7",
    "locate no_such_symbol",
    "locate refund_invoice --path ..",
    "trace refund_invoice --json",
    "impact billing.py",
    "map",
    "map --only shop",
]
DECLINED = [
    "search",
    "search --help",
    "search refund -n many",
    "locate -",
    "search --exact many_lines",
    "locate refund_invoice --path missing",
]


class _Terminal(io.StringIO):
    def isatty(self):
        return True


def outcome(run, words, stream=io.StringIO):
    """The exit code and what was printed, without what differs from one run to the next. None if it did not exit."""
    stdout, stderr = stream(), stream()
    with (
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
        mock.patch.object(sys, "argv", ["vectr", *words]),
        mock.patch("signal.signal"),
    ):
        try:
            run()
        except SystemExit as ending:
            return ending.code, re.sub(r'_ms": \d+', "", stdout.getvalue()), stderr.getvalue()
    assert not stdout.getvalue() and not stderr.getvalue()
    return None


def in_daemon(line, stream=io.StringIO):
    return outcome(lambda: shortcut.run_in_daemon(line.split()), line.split(), stream)


def in_process(line, stream=io.StringIO):
    return outcome(dispatch, line.split(), stream)


def test_the_daemon_gives_the_same_output_or_declines(shop, tmp_path, monkeypatch):
    shop.write("shop/escape.py", "ESCAPE = '\x1b]0;owned\x07'\n")
    shop.write("many.txt", "many_lines\n" * 10_001)
    daemon = Daemon(shop.root, "--search-only").wait()
    # Without a model the notice would change once its download has failed.
    daemon.wait("model_error")
    eventually(lambda: not daemon.status()["references_pending"])
    monkeypatch.chdir(shop.root / "shop")
    for line in SERVED:
        assert in_daemon(line) == in_process(line), line
    for line in ("search refund", "fetch escape.py", "trace refund_invoice"):
        assert in_daemon(line, _Terminal) == in_process(line, _Terminal), line
    for line in DECLINED[:-1]:
        assert in_daemon(line) is None, line
    assert "missing does not exist" in in_daemon(DECLINED[-1])[2]

    # A workspace inside this one, or a variable, may mean another daemon or none.
    other = Repo(tmp_path / "other")
    assert in_daemon(f"locate refund_invoice --path {other.root}") is None
    assert in_daemon(f"locate refund_invoice --path {other.root} --path ..") is None
    monkeypatch.chdir(tmp_path)
    assert in_daemon("locate refund_invoice") is None
    monkeypatch.setenv("VECTR_WORKSPACE", shop.root.name)
    assert in_daemon("locate refund_invoice") == in_process("locate refund_invoice")
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(other.root))
        patch.setenv("USERPROFILE", str(other.root))
        assert in_daemon("locate refund_invoice") is None

    token = StateFolder.of(shop.root).path / shortcut.TOKEN_FILE
    for body in ({}, {"token": "é"}, {"token": "0" * len(token.read_text())}, []):
        assert Client(daemon.port).exchange("/command", json.dumps(body).encode(), 60)[0] == 403

    script = [sys.executable, "-X", "importtime", "-m", "vectr.cli", "search", "refund"]
    done = subprocess.run(script, capture_output=True, text=True, check=True)
    loaded = set(re.findall(r"\| +([\w.]+)$", done.stderr, re.MULTILINE))
    assert "refund_invoice" in done.stdout and "vectr.cli.shortcut" in loaded
    assert loaded.isdisjoint({"argparse", "msgspec", "psutil", "socket", "logging", "vectr.api", "vectr.cli.dispatch"})

    assert "usage: vectr search" in vectr("search", code=2).stderr
    reader, writer = os.pipe()
    os.close(reader)
    closed = subprocess.run([VECTR, "search", "refund"], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert closed.returncode == 0 and "Error" not in closed.stderr


@pytest.mark.parametrize("words", [["search", "refund"], ["map", "--path"], ["locate", "x", "--path", "a\0b"]])
def test_with_no_daemon_the_command_is_left_to_its_own_process(words):
    assert outcome(lambda: shortcut.run_in_daemon(words), words) is None


@pytest.mark.parametrize("command", ["search refund", "status", "hook session-start"])
def test_closed_streams_are_no_failure(shop, local, command):
    local.sync()
    done = subprocess.run(["sh", "-c", f'"$0" {command} <&- >&-', VECTR], cwd=shop.root, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    assert done.returncode == subprocess.run([VECTR, *command.split()], cwd=shop.root, input=b"").returncode
