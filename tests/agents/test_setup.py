"""Set up once, and it keeps working: the real agents, in subfolders and worktrees, and after a reboot."""

import re
import shutil
from pathlib import Path

import psutil
import pytest
from support.agents.agent import ToolCall
from support.editor import environment_without_vectr
from support.processes import eventually, our_processes
from support.repo import Repo, function
from vectr.api.editors import EDITORS
from vectr.cli.setup import entry_in
from vectr.pipeline.state import StateFolder
from vectr.workers import Instance

pytestmark = pytest.mark.full
only_claude = pytest.mark.parametrize("agent", ["claude"], indirect=True)
RULE = "Round every price once"
SIDE_CODE = function("refund_voucher", "return 'only on the side branch'")


@pytest.fixture
def project(request, agent, shop, network, monkeypatch):
    """A repository whose set-up is committed, unless the test says otherwise. From here on, `vectr` is off the PATH."""
    monkeypatch.setenv("VECTR_WORKERS", "1")
    shop.commit()
    network.vectr("init", "--hooks", "--editor", agent.name, cwd=shop.root)
    network.vectr("start", cwd=shop.root)
    network.vectr("remember", RULE, "--kind", "directive", cwd=shop.root)
    (shop.root / ".git/hooks/post-commit").unlink()
    if getattr(request, "param", "committed") == "committed":
        shop.commit()
    monkeypatch.setenv("PATH", environment_without_vectr()["PATH"])
    assert shutil.which("vectr") is None
    agent.approve(shop.root)
    return shop


def search(agent):
    return agent.call("vectr_search", query="refund")


def running(root):
    return Instance.find(StateFolder.of(root))


def reboot():
    while left := our_processes():
        for process in left:
            try:
                process.kill()
            except psutil.NoSuchProcess:
                continue


def test_after_a_reboot_the_next_conversation_starts_the_daemon_but_not_after_a_stop(agent, project, network):
    folder = project.root if agent.name == "gemini" else project.root / "web"
    reboot()
    run = agent.run("Find refunds", search(agent), cwd=folder)
    assert run.first.text.count(RULE) == 1
    assert "def refund_invoice" in run.last.text
    assert not running(project.root).launch.temporary

    network.vectr("stop", cwd=project.root)
    run = agent.run("Find refunds", search(agent), cwd=folder)
    assert "The user has stopped Vectr" in run.last.text
    eventually(lambda: not our_processes())


@pytest.mark.parametrize("project", ["committed", "uncommitted"], indirect=True)
def test_an_agent_in_a_worktree_beside_the_checkout_searches_its_code(agent, project, tmp_path):
    project.git("worktree", "add", "-b", "side", tmp_path / "side by side")
    side = Repo(tmp_path / "side by side")
    side.write("shop/billing.py", SIDE_CODE)
    eventually(lambda: entry_in(side.root, EDITORS[agent.name]))
    if agent.name == "gemini":  # It asks once for each folder.
        agent.approve(side.root)
    run = agent.run("Find refunds", search(agent), cwd=side.root)
    assert RULE in run.first.text
    assert "only on the side branch" in run.last.text and "def refund_invoice" not in run.last.text

    eventually(lambda: not running(side.root))
    side.git("restore", ".")
    project.git("worktree", "remove", side.root)
    eventually(lambda: not StateFolder.of(side.root).path.exists())


@only_claude
@pytest.mark.parametrize("way", ["flag", "tool"])
def test_claude_code_searches_the_worktree_that_it_makes(agent, project, network, way):
    worktree = project.root / ".claude/worktrees/w1"

    def edit_and_search():
        (worktree / "shop/billing.py").write_text(SIDE_CODE)
        if running(worktree):
            network.vectr("index", "--time-limit", "5", cwd=worktree, code=None)
        return search(agent)

    if way == "flag":
        run = agent.run("Find refunds", edit_and_search, cwd=project.root, flags=["--worktree", "w1"])
    else:
        run = agent.run("Find refunds", ToolCall("EnterWorktree", {"name": "w1"}), edit_and_search, cwd=project.root)
    assert RULE in run.first.text
    assert "only on the side branch" in run.last.text and "def refund_invoice" not in run.last.text
    assert "worktrees" not in network.vectr("search", "refund", cwd=project.root).stdout


@only_claude
def test_a_subagent_in_a_worktree_searches_that_while_its_parent_searches_the_checkout(agent, project):
    [subagent] = agent.delegate("Look for refunds")
    subagent.arguments |= {"isolation": "worktree", "run_in_background": False}

    def edit_and_search():
        [worktree] = (project.root / ".claude/worktrees").iterdir()
        (worktree / "shop/billing.py").write_text(SIDE_CODE)
        return search(agent)

    run = agent.run("Find refunds", subagent, search(agent), cwd=project.root, subagent_steps=[edit_and_search])
    in_subagent = run.subagent_requests[-1].text
    assert "only on the side branch" in in_subagent and "def refund_invoice" not in in_subagent
    assert "def refund_invoice" in run.last.text and "only on the side branch" not in run.last.text


def test_a_teammate_without_vectr_is_not_disturbed(agent, project, tmp_path):
    reboot()
    project.git("clone", project.root, tmp_path / "clone")
    shutil.rmtree(Path.home() / ".vectr")
    agent.approve(tmp_path / "clone")
    run = agent.run("Look around", agent.shell("echo $((6 * 7))th"), cwd=tmp_path / "clone")
    assert "42th" in run.last.text
    assert not re.search(r"(?i)hook[^\n]*fail|fail[^\n]*hook|not a git command", run.output)
    assert not our_processes()
