"""The official MCP client against real processes."""

import asyncio
import json
import os
import subprocess
import sys

import mcp
import psutil
import pytest
from support.processes import VECTR, Daemon, eventually, our_processes
from support.repo import function

TOOLS = ["search", "fetch", "locate", "trace", "impact", "map", "map_save", "ingest_traces", "status"]
TOOLS += "remember recall resume snapshot snapshot_list forget pin anchor unanchor promote revoke reinstate".split()
TOOLS += ["done", "supersede", "evict_hint", "distill"]
MODES = [("legacy", "2025-11-25"), ("2026-07-28", "2026-07-28"), ("auto", "2026-07-28")]


def stdio(root):
    return mcp.StdioServerParameters(command=VECTR, args=["mcp-stdio", str(root)], env=dict(os.environ))


async def finds(client, word):
    for _ in range(600):
        result = await client.call_tool("vectr_search", {"query": word})
        assert not result.is_error, result.content[0].text
        if f"symbol: {word}" in result.content[0].text:
            return True
        await asyncio.sleep(0.1)
    return False


@pytest.mark.parametrize("has_daemon", [True, pytest.param(False, marks=pytest.mark.full)])
def test_every_tool_in_both_eras_over_http_and_stdio(shop, has_daemon):
    """With no daemon, each stdio server starts and ends a temporary instance."""
    targets = [Daemon(shop.root).wait().url, stdio(shop.root)] if has_daemon else [stdio(shop.root)]

    async def use(target, mode, version):
        async with mcp.Client(target, mode=mode) as client:
            assert client.protocol_version == version
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == [f"vectr_{name}" for name in TOOLS]
            for name in ("locate", "trace", "impact"):
                assert not (await client.call_tool(f"vectr_{name}", {"name": "refund_invoice"})).is_error
            assert "Passport" in (await client.call_tool("vectr_map", {})).content[0].text
            assert await finds(client, "refund_invoice")
            fetched = await client.call_tool("vectr_fetch", {"ids": ["README.md:1-1"]})
            assert fetched.content[0].text == "[README.md:1-1]\n1: # Shop"
            assert "Indexed files   : 4" in (await client.call_tool("vectr_status", {})).content[0].text
            assert (await client.call_tool("vectr_search", {"query": ""})).is_error

    for target in targets:
        for mode, version in MODES:
            asyncio.run(use(target, mode, version))
    if not has_daemon:
        eventually(lambda: not our_processes())


@pytest.mark.parametrize(
    "order",
    [
        ("first", "daemon", "second"),
        pytest.param(("daemon", "second", "first"), marks=pytest.mark.full),
        pytest.param(("second", "first", "daemon"), marks=pytest.mark.full),
    ],
)
def test_two_stdio_clients_and_a_daemon_share_a_workspace_and_any_may_leave_first(shop, order):
    async def stay(clients, name, leave):
        async with mcp.Client(stdio(shop.root)) as client:
            clients[name] = client
            await leave.wait()
            del clients[name]

    async def scenario():
        clients, leaving = {}, {"first": asyncio.Event(), "second": asyncio.Event()}
        tasks = {name: asyncio.create_task(stay(clients, name, leave)) for name, leave in leaving.items()}
        while len(clients) < 2:
            await asyncio.sleep(0.05)
        assert await finds(clients["first"], "refund_invoice")
        daemon = Daemon(shop.root)
        assert len(our_processes("supervisor")) == 1
        for step, leaver in enumerate(order):
            if leaver == "daemon":
                daemon.stop()
            else:
                leaving[leaver].set()
                await tasks[leaver]
            shop.write("new.py", function(f"added_{step}"))
            for client in clients.values():
                assert await finds(client, f"added_{step}")
            if "daemon" not in order[: step + 1]:
                daemon.sees(f"added_{step}", "new.py")

    asyncio.run(scenario())
    eventually(lambda: not our_processes())


def test_stdio_answers_bad_lines_and_keeps_stdout_for_the_protocol(shop):
    lines = [
        "not json",
        "",
        '{"jsonrpc":"2.0","method":"notifications/cancelled"}',
        '{"jsonrpc":"2.0","id":1,"method":"ping"}',
    ]
    done = subprocess.run([VECTR, "mcp-stdio", shop.root], input="\r\n".join(lines), capture_output=True, text=True)
    parse_error, pong = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, parse_error["error"]["code"], pong["result"]) == (0, -32700, {})
    assert not our_processes()


@pytest.mark.parametrize("victim", ["editor", "server"])
def test_nothing_is_left_when_an_editor_or_its_server_is_killed(shop, two_workers, victim):
    script = "import subprocess, sys; p = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE); p.wait()"
    editor = subprocess.Popen(
        [sys.executable, "-c", script, "sh", "-c", 'exec "$V" mcp-stdio'], cwd=shop.root, env=os.environ | {"V": VECTR}
    )
    eventually(lambda: our_processes("worker"))
    (editor if victim == "editor" else psutil.Process(editor.pid).children()[0]).kill()
    editor.wait()
    eventually(lambda: not our_processes())
