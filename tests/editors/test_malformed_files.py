"""Whatever a user's file holds, merging into it either works or refuses, and does so quickly."""

import json

import pytest
from support.fuzzing import flood, fuzz, mutated_texts, mutated_values, quick_and_long, survives
from vectr.api.editors import EDITORS
from vectr.cli.setup import HookFile, McpServer, ServerList
from vectr.cli.setup.guidance import GuidanceFile
from vectr.pipeline import jsonc
from vectr.pipeline.workspace import Files, RefusedFileError

REFUSALS = (ValueError, RefusedFileError)
JSON_CONFIG = """{ // mine
  "inputs": [{"id": "a"}], "mcpServers": {"other": {"url": "a//b"}, /* old */ "vectr": {"url": "http://localhost:1/mcp"},},
  "hooks": {"PreCompact": [{"matcher": "x", "hooks": [{"command": "vectr hook old"}, {"command": "mine"}]}]}
}"""
TOML_CONFIG = (
    '# mine\nmodel = "x"\n\n[mcp_servers.other]\nurl = "a"\n\n[mcp_servers.vectr]\nurl = "http://localhost:1/mcp"\n'
)
CONFIGS = {
    "vscode": [JSON_CONFIG.replace("mcpServers", "servers"), "{}"],
    "claude": [JSON_CONFIG],
    "codex": [TOML_CONFIG, 'mcp_servers = { other = { url = "a" } }\n', "mcp_servers.vectr.enabled = true\n"],
    "continue": ["name: vectr\nmcpServers:\n  - name: vectr\n    url: http://localhost:1/mcp\n"],
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


@quick_and_long
@pytest.mark.parametrize("name", CONFIGS)
@pytest.mark.parametrize("command", [(), ("git", "vectr")], ids=["url", "command"])
def test_merging_an_entry(tmp_path, name, command, scale):
    servers = ServerList.of(EDITORS[name].mcp, Files(tmp_path), tmp_path)
    server = McpServer("http://127.0.0.1:2/mcp", needs_key=True, label="Zoë😀", command=command)

    def merge(text):
        write(servers.path, text)
        try:
            servers.add(server)
        except REFUSALS:
            assert servers.path.read_bytes() == text.encode()
            raise
        try:  # Once it has taken our entry, nothing is a reason to refuse.
            entry = servers.entry()
            assert "command" in entry or entry["url"] == server.url
            assert not servers.add(server)
            servers.remove({server.url})
            assert name == "continue" or "url" not in servers.entry()
        except REFUSALS as error:
            raise AssertionError(error) from error

    pieces = ["//", "/*", "*/", '"vectr": null,', '"headers": 1,', "\n[[mcp_servers]]\n", "\nhttp_headers = 1\n", '"""']
    pieces += ["\n[mcp_servers.vectr.http_headers]\n", "\n# vectr-start\n"]
    fuzz(merge, mutated_texts(CONFIGS[name], pieces), 25 * scale, REFUSALS)
    floods = [flood("", unit) for unit in ("[", "/* ", '\\"', "\n", " ")] + [flood("{", " ", ",x"), flood("a = ", "[")]
    survives(merge, floods, REFUSALS)


@quick_and_long
def test_merging_hooks(tmp_path, scale):
    config = EDITORS["claude"].hooks
    file = HookFile("claude", config, Files(tmp_path), tmp_path)

    def merge(text):
        write(file.path, text)
        file.add()
        assert sorted(file.installed()) == sorted(config.events)
        file.remove()
        assert not file.installed()

    values = mutated_values([jsonc.loads(JSON_CONFIG)], ["hooks", "matcher", "SessionStart"])
    fuzz(merge, mutated_texts([JSON_CONFIG], ["//", "/*"]) | values.map(json.dumps), 20 * scale, REFUSALS)


@quick_and_long
def test_merging_guidance(tmp_path, scale):
    file = GuidanceFile("AGENTS.md", (), Files(tmp_path), tmp_path)

    def merge(text):
        write(file.path, text)
        file.add("additive")
        assert not file.add("additive")
        file.remove()
        assert not file.path.exists() or b"vectr_remember" not in file.path.read_bytes()

    start, end = "<!-- vectr-start -->\n", "<!-- vectr-end -->\n"
    fuzz(merge, mutated_texts([f"# Mine\n\n{start}## Vectr\nmine\n{end}"], [start, end]), 25 * scale, REFUSALS)
    survives(merge, [flood("", start), flood(start, "\n")], REFUSALS)
