"""A user's day with real commands and a real daemon.

The tests of this folder pass on every system. CI runs them on Windows and macOS, and `test_wine.py` under Wine.
"""

import json
import shutil
import subprocess

import pytest
from support.editor import Conversation, environment_without_vectr, hook_commands
from support.processes import VECTR, Daemon, eventually, our_processes, vectr
from support.repo import Repo, function
from vectr.pipeline.state import StateFolder
from vectr.pipeline.system import retry_while_busy
from vectr.workers import Instance

pytestmark = pytest.mark.full


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "my café")
    (repo.root / ".claude").mkdir()  # So that `start` sets this editor up.
    return repo


def start(root):
    """Start a daemon with the real command, and wait until it can be searched."""

    def answering():
        # On a loaded machine, `start` may give up waiting. A user would run it again.
        done = subprocess.run([VECTR, "start", root, "--json"], stdin=subprocess.DEVNULL, capture_output=True)
        assert done.returncode == 0 or b"did not start" in done.stderr, done.stderr
        return done.returncode == 0 and json.loads(done.stdout)["port"]

    eventually(answering, seconds=300)
    return Daemon(root).wait(seconds=300)


def as_json(root, *arguments):
    return json.loads(vectr(*arguments, "--json", cwd=root).stdout)


def run_hook(root, name, cwd=None, **payload):
    """Run one of Claude Code's hooks as `start` has written it, in the system's own shell."""
    line = next(each for each in hook_commands(root / ".claude/settings.local.json") if f" {name} " in each)
    data = json.dumps({"cwd": str(cwd or root), "session_id": "one", **payload}).encode()
    done = subprocess.run(
        line, shell=True, input=data, cwd=cwd or root, env=environment_without_vectr(), capture_output=True, check=True
    )
    return done.stdout.decode()


def test_from_start_to_stop(shop, hub, tmp_path):
    root = shop.root
    if shutil.which("git"):
        shop.commit()
    daemon = start(root)

    # Vectors, and a search that shares no word with its answer.
    daemon.wait("fully_ready", seconds=600)
    assert daemon.status()["vectors_done"] > 0
    eventually(lambda: daemon.paths("reimburse a buyer")[:1] == ["shop/billing.py"])
    assert "refund_invoice" in vectr("search", "refund invoice", cwd=root).stdout

    # Edits. A full scan comes only every five minutes, so these can be seen only through their events.
    shop.write("shop/billing.py", function("ocelot", "return '→'").replace("\n", "\r\n"))
    daemon.sees("ocelot", "shop/billing.py")
    assert "→" in vectr("search", "ocelot", cwd=root).stdout
    shop.write("new/deep/module.py", function("marmot"))
    daemon.sees("marmot", "new/deep/module.py")
    retry_while_busy(lambda: (root / "new").rename(root / "renamed"))
    daemon.sees("marmot", "renamed/deep/module.py")
    retry_while_busy(lambda: shutil.rmtree(root / "renamed"))
    daemon.sees("marmot")

    # A file that crashes the parser is blamed, and indexed by lines.
    shop.write("deep.py", "".join(" " * depth + "if wombat:\n" for depth in range(600)) + " " * 600 + "x = 'a'\n")
    eventually(lambda: daemon.holding("wombat") == ["deep.py"], seconds=240)
    assert "deep.py is indexed by lines: the parser crashed or hung on it." in daemon.status()["warnings"]

    # Notes, and the hooks that deliver them.
    vectr("remember", "Prices are in € and never floats.", "--kind", "directive", cwd=root)
    vectr("remember", "Passwords are hashed twice.", "--kind", "gotcha", "--anchor", "shop/auth.py", cwd=root)
    assert "Prices are in €" in vectr("recall", "prices", cwd=root).stdout
    assert "never floats" in run_hook(root, "session-start", root / "shop", source="startup")
    reading = {"tool_name": "Read", "tool_input": {"file_path": str(root / "shop" / "auth.py")}}
    eventually(lambda: "hashed twice" in run_hook(root, "pre-tool-use", **reading))

    findings = as_json(root, "doctor")["findings"]
    assert [each for each in findings if each["level"] == "failure"] == []
    assert {"install", "model", "daemon", "index", "memory"} <= {each["check"] for each in findings}

    assert our_processes()
    vectr("stop", root)
    assert not our_processes()

    # Pruning takes the index of a folder that is gone, and leaves its notes.
    moved = retry_while_busy(lambda: root.rename(tmp_path / "moved"))
    assert [part["name"] for part in as_json(tmp_path, "cache", "prune")] == [str(root)]
    assert not StateFolder.of(root).path.exists()
    assert "never floats" in vectr("recall", "prices", cwd=moved).stdout


def test_after_a_power_cut_the_editors_server_starts_the_daemon_again(shop):
    state = StateFolder.of(shop.root)
    start(shop.root)
    Instance.find(state).process().kill()
    eventually(lambda: not our_processes())

    with Conversation(shop.root, cwd=shop.root / "web") as conversation:
        eventually(lambda: "refund_invoice" in conversation.call("vectr_search", query="refund invoice"), 300)
    assert conversation.server.returncode == 0
    assert not Instance.find(state).launch.temporary
