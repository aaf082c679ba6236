"""What editors start by themselves: the daemon after a reboot, and an instance for each worktree."""

import os
import time

import psutil
import pytest
from support.editor import Conversation, run_hook
from support.notes import command
from support.processes import Daemon, eventually, our_processes
from support.repo import Repo, function
from vectr.api.mcp import EditorClient, Worktrees, editor_clients
from vectr.pipeline.errors import VectrError
from vectr.pipeline.state import StateFolder
from vectr.workers import Autostart, Instance, Launch
from vectr.workers.cache_usage import prune_worktree_indexes
from vectr.workers.instance import has_clients, launch_file, lease


def running(root):
    return Instance.find(StateFolder.of(root))


def add_worktree(repo, folder, code=""):
    repo.git("worktree", "add", "--detach", folder)
    worktree = Repo(repo.root / folder)
    worktree.write("shop/billing.py", code)
    return worktree


def test_a_conversation_starts_the_daemon_as_it_was_unless_the_user_has_stopped_it(shop, monkeypatch):
    shop.commit()
    with monkeypatch.context() as shell:
        shell.setenv("VECTR_NOTES_TTL_DAYS", "9")
        shell.setenv("VECTR_CACHE_TOKEN", "never stored")
        first = Daemon(shop.root, "--toolsets", "records")
    command(shop.root, "remember", "Refunds go through the ledger", "--kind", "directive")
    running(shop.root).stop()  # As at a shutdown.

    assert "the ledger" in run_hook(shop.root, "session-start", shop.root / "web", env={"VECTR_SEARCH_ONLY": "0"})
    instance = eventually(lambda: (found := running(shop.root)) and found.port and found)
    assert (instance.port, instance.launch.toolsets, instance.launch.temporary) == (first.port, ["records"], False)
    environment = instance.process().environ()
    assert (
        environment["VECTR_NOTES_TTL_DAYS"] == "9"
        and not {"VECTR_SEARCH_ONLY", "VECTR_CACHE_TOKEN"} & environment.keys()
    )

    with Conversation(shop.root, shop.root / "web") as conversation:
        assert "save_memory" in [tool["name"] for tool in conversation.request("tools/list")["tools"]]
        eventually(lambda: "def refund_invoice" in conversation.call("vectr_search", query="refund"))
        command(shop.root / "web", "stop")
        assert "The user has stopped Vectr" in conversation.call("vectr_search", query="refund")
        assert "the ledger" in run_hook(shop.root, "session-start", shop.root, session_id="next")
        assert not running(shop.root)
        Daemon(shop.root)
        eventually(lambda: "def refund_invoice" in conversation.call("vectr_search", query="refund"))


def test_each_call_is_answered_from_the_worktree_that_it_comes_from(shop, tmp_path):
    command(shop.root, "init")
    shop.commit()
    daemon = Daemon(shop.root).wait()
    command(shop.root, "remember", "Refunds go through the ledger")
    inside = add_worktree(shop, ".claude/worktrees/w1", function("refund_inside"))
    beside = add_worktree(shop, tmp_path / "beside", function("refund_beside"))
    other = Repo(tmp_path / "other")
    other.commit()

    with Conversation(shop.root) as conversation:

        def found(folder):
            return conversation.call("vectr_search", folder, query="refund")

        eventually(lambda: "def refund_invoice" in found(None))
        eventually(lambda: "def refund_inside" in found(inside.root / "web"))
        assert "the ledger" in conversation.call("vectr_recall", inside.root, query="refunds")
        assert "def refund_invoice" in found(other.root) and not StateFolder.of(other.root).path.exists()
        assert daemon.holding("refund_inside") == [] and daemon.holding("refund_invoice") == ["shop/billing.py"]

        shop.git("worktree", "remove", "--force", inside.root)
        eventually(lambda: not StateFolder.of(inside.root).path.exists())

    with Conversation(beside.root, beside.root / "web") as conversation:
        eventually(lambda: "def refund_beside" in conversation.call("vectr_search", query="refund"))
        assert str(beside.root) in command(shop.root, "stop")
        assert "The user has stopped Vectr" in conversation.call("vectr_search", query="refund")
    assert not our_processes() and not StateFolder.of(inside.root).path.exists()


def test_a_daemon_that_had_a_key_is_not_started_without_it(shop, monkeypatch):
    with monkeypatch.context() as shell:
        shell.setenv("VECTR_API_KEY", "s3cret-value")
        Autostart.record_start(Launch([str(shop.root)], host="0.0.0.0"))
    assert not any(b"s3cret" in file.read_bytes() for file in StateFolder.of(shop.root).path.iterdir())
    with pytest.raises(VectrError, match="started with VECTR_API_KEY, which this editor lacks"):
        EditorClient([str(shop.root)]).connect()
    assert not our_processes()


def test_a_stop_counts_while_nothing_runs(shop, tmp_path):
    other = Repo(tmp_path / "other")
    for repo in (shop, other):
        Autostart.record_start(Launch([str(repo.root)]))
    command(shop.root / "web", "stop")
    assert [Autostart.around(repo.root).is_stopped for repo in (shop, other)] == [True, False]
    command(shop.root, "stop", "--all")
    assert Autostart.around(other.root).is_stopped


def test_a_worktree_takes_after_the_same_folder_of_its_repository(shop, tmp_path):
    shop.commit()
    extra = Repo(tmp_path / "extra")
    Autostart.record_start(Launch([str(shop.root / "shop"), str(extra.root)], mode="search-only"))
    side = add_worktree(shop, "side")
    launch = Autostart.around(side.root / "shop").launch
    assert (launch.roots, launch.mode, launch.temporary) == ([str(side.root / "shop")], "search-only", True)
    assert Autostart.around(side.root / "web") is None
    assert Autostart.around(extra.root).launch.roots[0] == str(shop.root / "shop")

    # An archive can bring a `.git` file that names someone's worktree.
    impostor = Repo(tmp_path / "impostor")
    impostor.write(".git", (side.root / ".git").read_text())
    impostor.write("shop/a.py")
    assert Autostart.around(impostor.root / "shop") is None


def test_a_stop_in_a_worktree_holds_there_alone_and_goes_with_it(shop):
    shop.commit()
    Autostart.record_start(Launch([str(shop.root)]))
    first, second = add_worktree(shop, "first"), add_worktree(shop, "second")
    command(first.root, "stop")
    assert [Autostart.around(each.root).is_stopped for each in (shop, first, second)] == [False, True, False]
    shop.git("worktree", "remove", "--force", first.root)
    prune_worktree_indexes()
    assert not Autostart.around(add_worktree(shop, "first").root).is_stopped


def test_a_visit_to_a_worktree_ends_once_it_is_idle(shop, monkeypatch):
    monkeypatch.setattr(editor_clients, "VISIT_SECONDS", 0.1)
    shop.commit()
    side = add_worktree(shop, "side")
    worktrees = Worktrees(EditorClient([str(shop.root)]), shop.root)
    with worktrees.ending_visits():
        with worktrees.client_for(side.root) as client:
            assert has_clients(client.state)
        eventually(lambda: not has_clients(client.state))


def test_a_lease_from_before_a_reboot_keeps_nothing_alive(shop):
    state = StateFolder.of(shop.root)
    with lease(state):
        assert has_clients(state)
        (state.path / f"client-{os.getpid()}").rename(state.path / f"client-{psutil.Process().ppid()}")
        assert not has_clients(state)


def test_only_the_indexes_of_gone_or_long_unused_worktrees_are_pruned_unasked(tmp_path):
    launches = {
        name: Launch([str(tmp_path / name)], temporary=True, is_disposable=name != "unplugged")
        for name in ("gone", "unplugged", "unused", "used")
    }
    for launch in launches.values():
        launch.save()
    (tmp_path / "used").mkdir()
    (tmp_path / "unused").mkdir()
    os.utime(launch_file(launches["unused"].workspace.state), (0, time.time() - 15 * 86_400))
    prune_worktree_indexes()
    assert [name for name, launch in launches.items() if launch.workspace.state.path.exists()] == ["unplugged", "used"]


@pytest.mark.parametrize("url", ["http://me:s3cret@127.0.0.1:1/v1", "http://127.0.0.1:1/v1?key=s3cret"])
def test_a_key_in_a_url_is_not_stored_either(shop, monkeypatch, url):
    monkeypatch.setenv("VECTR_EMBED_URL", url)
    Autostart.record_start(Launch([str(shop.root)]))
    assert not any(b"s3cret" in file.read_bytes() for file in StateFolder.of(shop.root).path.iterdir())
    record = Autostart.around(shop.root)
    assert (record.obstacle, record.environment()["VECTR_EMBED_URL"]) == ("", url)
    monkeypatch.delenv("VECTR_EMBED_URL")
    assert "started with VECTR_EMBED_URL" in record.obstacle
