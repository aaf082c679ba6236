import asyncio
import json
import os
import re
import subprocess

import httpx2
import mcp
import pytest
from support.notes import command, on_disk
from support.processes import VECTR, Daemon, vectr
from support.repo import Repo


def test_a_bind_that_others_can_reach_needs_a_key(repo):
    assert "VECTR_API_KEY" in command(repo.root, "start", "--host", "0.0.0.0", code=1)
    assert re.fullmatch(r"[\w-]{43}\n", command(repo.root, "key"))


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/v1/health", {}, 200),
        ("/v1/status", {}, 401),
        ("/mcp", {"X-Api-Key": "wrong"}, 401),
        ("/hook/session-start", {"Authorization": "Basic key"}, 401),
        ("/v1/status", {"X-Api-Key": "key", "Host": "team.example"}, 200),
        ("/v1/status", {"Authorization": "bearer key"}, 200),
        ("/v1/status", {"X-Api-Key": "key", "Origin": "https://example.com"}, 403),
    ],
)
def test_every_route_but_health_needs_the_key(local, monkeypatch, path, headers, status):
    monkeypatch.setenv("VECTR_API_KEY", "key")
    local.restart()
    reply = local.http.get(path, headers=headers)
    assert reply.status_code == status
    assert status != 401 or reply.json["error"] == "unauthorized"


def test_a_checkout_elsewhere_uses_the_teams_instance(shop, tmp_path):
    shop.commit()
    audit = tmp_path / "audit.log"
    serving = {"VECTR_API_KEY": "team-key", "VECTR_AUDIT_LOG": str(audit)}
    url = Daemon(shop.root, "--host", "127.0.0.2", "--no-ide-config", env=serving).url
    httpx2.post(url.replace("mcp", "v1/index"), headers={"X-Api-Key": "team-key"}, timeout=60)
    assert "VECTR_API_KEY" in command(shop.root, "status", code=1)

    shop.git("clone", shop.root, tmp_path / "my clöne")
    mine = Repo(tmp_path / "my clöne")
    assert "key" in command(mine.root, "connect", "--url", url, "--api-key", "wrong", code=1)
    command(mine.root, "connect", "--url", url, "--api-key", "team-key", "--label", "Zoë")
    entry = json.loads((mine.root / ".mcp.json").read_text())["mcpServers"]["vectr"]
    assert (entry["url"], entry["headers"]["X-Vectr-Client"]) == (url, "Zoë")
    assert "team-key" not in json.dumps(entry)

    inside = mine.root / "shop"
    assert "Warning" not in command(inside, "remember", "Round once", "--kind=gotcha", "--anchor=billing.py")
    assert "(Zoë) · Round once" in command(inside, "recall")
    assert command(inside, "search", "refund_invoice", "--path", ".").startswith("[1] billing.py")
    assert "TAX_RATE" in command(inside, "fetch", "billing.py:1-4")
    event = {"cwd": str(inside), "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "cat billing.py"}}
    hook = subprocess.run([VECTR, "hook", "pre-tool-use"], input=json.dumps(event), capture_output=True, text=True)
    assert "Round once" in hook.stdout
    vectr("hook", "post-commit", cwd=mine.root)
    assert "Commit " in command(inside, "recall")
    assert re.search(r"REMEMBER .*client=Zoë", audit.read_text())

    async def save_over_stdio():
        server = mcp.StdioServerParameters(command=VECTR, args=["mcp-stdio"], cwd=inside, env=dict(os.environ))
        async with mcp.Client(server) as client:
            assert not (await client.call_tool("vectr_remember", {"content": "Ship on Mondays"})).is_error

    asyncio.run(save_over_stdio())
    assert "(Zoë) · Ship on Mondays" in command(inside, "recall")
    assert "team mode" in command(inside, "proxy", code=1)
    assert "on that machine" in command(inside, "memory", "export", code=1)
    for line in (["share", "1"], ["unshare", "1"], ["remember", "Ship often", "--share"]):
        assert "where the team has every note already" in command(inside, *line, code=1)
    assert "no active shared note" in command(inside, "memory", "check")

    command(mine.root, "init", "--reset-config")
    assert b"team-key" not in on_disk() and mine.git("status", "--porcelain") == b""
