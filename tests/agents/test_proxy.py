"""Claude Code behind Vectr's proxy."""

import contextlib
import json
import subprocess

import pytest
from support.processes import VECTR

pytestmark = [pytest.mark.full, pytest.mark.parametrize("agent", ["claude"], indirect=True)]


@contextlib.contextmanager
def proxy(agent, root):
    """Gives the variable that puts the proxy between the agent and its stand-in."""
    command = agent.network.command(VECTR, "proxy", f"--upstream={agent.stand_in.url}")
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield {"ANTHROPIC_BASE_URL": process.stdout.readline().strip().partition("=")[2]}
        finally:
            process.terminate()


def additions(request):
    """The text that the proxy has added, by the position of its message."""
    messages = enumerate(request.body["messages"])
    return {position: each["content"][-1]["text"] for position, each in messages if "[vectr memory" in json.dumps(each)}


@pytest.fixture(autouse=True)
def notes(daemon, monkeypatch):
    monkeypatch.setenv("VECTR_PROACTIVE_PROXY_INJECT_BUDGET_MS", "3000")
    daemon("remember", content="Amounts are in cents", kind="operational", triggers=[{"event": "prompt-submit"}])
    daemon("remember", content="The salt is fixed", kind="gotcha", anchors=["shop/auth.py"])


def test_with_no_hooks_the_proxy_adds_notes_and_replays_them(agent, shop):
    steps = [agent.read(shop.root / "shop/auth.py"), agent.load_tool("vectr_impact")]
    no_hooks = ["--settings", '{"disableAllHooks": true}']
    with proxy(agent, shop.root) as env:
        run = agent.run("Fix the login", *steps, cwd=shop.root, env=env, flags=no_hooks)
        resumed = agent.run("Go on", cwd=shop.root, env=env, flags=[*no_hooks, *agent.resume_flags])

    assert run.first.body["messages"][-1]["role"] == "system"
    for_prompt, for_file = additions(run.requests[1]).values()
    assert "Amounts are in cents" in for_prompt
    assert "The salt is fixed" in for_file
    assert additions(run.first) == {0: for_prompt}
    assert additions(resumed.last) == additions(run.last) == additions(run.requests[1])
    # Tool search is still on.
    names = [[tool["name"] for tool in request.body["tools"]] for request in (run.first, run.last)]
    assert ["mcp__vectr__vectr_search" in each for each in names] == [True, True]
    assert ["mcp__vectr__vectr_impact" in each for each in names] == [False, True]


def test_with_hooks_too_a_note_still_arrives_once(agent, shop):
    with proxy(agent, shop.root) as env:
        run = agent.run("Fix the login", agent.read(shop.root / "shop/auth.py"), cwd=shop.root, env=env)
    assert run.last.text.count("Amounts are in cents") == run.last.text.count("The salt is fixed") == 1
