"""What doctor says of approvals is what the real agents do."""

import json

import pytest

pytestmark = pytest.mark.full

RULE = "Prices are always in whole cents"


@pytest.fixture
def doctor(agent, shop, network):
    """Gives doctor's lines on the agent, at one level. Vectr is set up, and nothing is approved."""
    shop.commit()
    port = network.start_vectr(shop.root, "--editor", agent.name)
    network.vectr("init", "--hooks", "--editor", agent.name, cwd=shop.root)
    network.call(port, "remember", content=RULE, kind="directive")

    def lines(level="warning"):
        findings = json.loads(network.vectr("doctor", "--json", cwd=shop.root, code=None).stdout)["findings"]
        return "\n".join(each["message"] for each in findings if (each["check"], each["level"]) == ("approvals", level))

    return lines


def reaches_model(agent, root, **more):
    """Whether Vectr's tools do, and whether its hooks' text does."""
    text = agent.run("Hello", cwd=root, **more).first.text
    return "call vectr_search before grep" in text, RULE in text


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_claude_code_with_the_server_declined(agent, shop, doctor):
    file = shop.root / ".claude/settings.local.json"
    settings = json.loads(file.read_text()) if file.exists() else {}
    file.write_text(json.dumps(settings | {"disabledMcpjsonServers": ["vectr"]}))
    assert "No hook of Claude Code has fired" in doctor("ok")
    assert reaches_model(agent, shop.root) == (False, True)
    assert "Claude Code is set not to use the MCP server vectr" in doctor()
    assert "A hook of Claude Code last fired" in doctor("ok")


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_codex_needs_the_project_and_then_each_hook_trusted(agent, shop, doctor):
    assert "to trust this project, and to trust Vectr's hooks" in doctor()
    assert agent.hooks(shop.root) == []

    agent.trust_project(shop.root)
    assert "Codex has yet to ask you to trust Vectr's hooks" in doctor()
    assert reaches_model(agent, shop.root) == (True, False)

    agent.trust_hooks(shop.root)
    assert doctor() == ""
    assert reaches_model(agent, shop.root) == (True, True)

    file = shop.root / ".codex/hooks.json"
    file.write_text(file.read_text().replace('"timeout": 10', '"timeout": 20', 1))
    assert "trust Vectr's hooks again" in doctor()
    assert reaches_model(agent, shop.root) == (True, False)


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_codexs_answers_hold_in_a_worktree(agent, shop, network, doctor, tmp_path):
    shop.commit()
    shop.git("worktree", "add", tmp_path / "beside")
    agent.approve(shop.root)
    assert {hook["trustStatus"] for hook in agent.hooks(tmp_path / "beside")} == {"trusted"}
    assert "Codex has every approval" in network.vectr("doctor", cwd=tmp_path / "beside", code=None).stdout


@pytest.mark.parametrize("agent", ["gemini"], indirect=True)
def test_gemini_needs_the_folder_trusted(agent, shop, doctor):
    assert "Gemini CLI has yet to ask you to trust this folder" in doctor()
    with pytest.raises(AssertionError, match="not running in a trusted directory"):
        agent.run("Hello", cwd=shop.root)
    agent.approve(shop.root)
    assert doctor() == ""
    assert reaches_model(agent, shop.root) == (True, True)
    assert "A hook of Gemini CLI last fired" in doctor("ok")
