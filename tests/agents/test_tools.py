"""Vectr's tools, as the real agents show them to the model."""

import json
import re

import pytest
from vectr.api.editors import EDITORS
from vectr.api.mcp import INSTRUCTIONS, list_tools

pytestmark = pytest.mark.full

# Fewer than usual: the tokenizer of the default embedding model has 3.4 characters a token in these schemas.
CHARS_PER_TOKEN = 3
ARGUMENTS = {tool["name"]: tool["inputSchema"]["properties"] for tool in list_tools()}


def test_a_calls_reply_reaches_the_model(agent, shop, daemon):
    steps = [
        agent.call("vectr_search", query="give the money back"),
        agent.call("vectr_trace", name="verify_password"),
        agent.call("vectr_remember", content="Teapots are sold in pairs"),
        agent.call("vectr_locate", name="shrinkImage"),
        agent.call("vectr_remember", content="Sold in threes", supersedes=99),
    ]
    run = agent.run("Look around", *steps, cwd=shop.root)
    replies = ["def refund_invoice", "Session.verify_password", "Stored note #1", "thumbnail.js:1", "#99"]
    for step, reply in enumerate(replies):
        assert reply not in run.requests[step].text
        assert reply in run.requests[step + 1].text
    assert INSTRUCTIONS in run.first.text


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_claude_code_starts_with_four_tools_in_1500_tokens_and_can_load_the_rest(agent, shop, daemon):
    def ours(request):
        prefix = "mcp__vectr__"
        return {tool["name"].removeprefix(prefix): tool for tool in request.body["tools"] if prefix in tool["name"]}

    run = agent.run("Look around", agent.load_tool("vectr_impact"), cwd=shop.root)
    shown = ours(run.first)
    assert shown.keys() == {"vectr_search", "vectr_fetch", "vectr_trace", "vectr_remember"}
    assert not any(tool.get("defer_loading") for tool in shown.values())
    assert all(tool["input_schema"]["properties"] == ARGUMENTS[name] for name, tool in shown.items())
    assert len(json.dumps(list(shown.values()))) / CHARS_PER_TOKEN <= 1_500
    assert all(name in run.first.text for name in ARGUMENTS)
    assert ours(run.last).keys() == {*shown, "vectr_impact"}


@pytest.mark.parametrize("agent", ["codex", "gemini"], indirect=True)
def test_the_others_start_with_every_tool(agent, shop, daemon):
    first = agent.run("Look around", cwd=shop.root).first
    assert [tool["name"] for tool in list_tools() if tool["description"] not in first.text] == []


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_where_codex_defers_the_tools_the_instructions_opening_is_whole(agent, shop, daemon):
    config = shop.root / ".codex/config.toml"
    config.write_text(config.read_text().replace('["deferred"]', "[]"))
    first = agent.run("Look around", cwd=shop.root).first
    assert INSTRUCTIONS not in first.text
    assert INSTRUCTIONS.partition("\n")[0] in first.text


@pytest.mark.parametrize("agent", ["claude", "codex"], indirect=True)
def test_the_first_request_waits_for_a_server_that_starts_slowly(agent, shop, daemon):
    file = EDITORS[agent.name].mcp.path(shop.root)
    text = re.sub(r'(command"?\s*[:=]\s*)"git"', r'\1"sh"', file.read_text())
    file.write_text(re.sub(r'args"?\s*[:=]\s*\[', r"""\g<0>"-c", "sleep 2.5; exec git \\"$@\\"", "sh", """, text))
    assert list_tools()[0]["description"] in agent.run("Look around", cwd=shop.root).first.text
