"""Vectr's entry in each editor's list of MCP servers."""

import json
import os
import random
import tomllib
from pathlib import Path
from unittest import mock

import pytest
from support.processes import vectr_in_process as run
from vectr.api.editors import EDITORS
from vectr.cli.setup import McpServer, ServerList
from vectr.pipeline import jsonc
from vectr.pipeline.workspace import Files

URL = "http://127.0.0.1:9000/mcp"
SERVER = McpServer(URL)
COMMENTED = """\
// My servers
{
\t"inputs": [], /* none } yet */
\t"servers": {
\t\t"other": {"url": "https://example.com/a//b", "note": "é,}"} // the team's
\t},
}
"""


def servers(editor, path):
    """The file, read as that editor's config."""
    return ServerList.of(EDITORS[editor].mcp._replace(file=path.name), Files(path.parent), path.parent)


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(character in rest for character in part)


def written(repo):
    return {editor.name for editor in EDITORS.values() if (repo.root / editor.mcp.file).exists()}


def test_editors_are_configured_where_there_is_a_sign_of_them(repo):
    url = json.loads(run("init", "--json", cwd=repo.root).stdout)["mcp_url"]
    assert written(repo) == {"claude"}
    Path(os.environ["HOME"], ".cursor").mkdir()
    (repo.root / ".vscode").mkdir()
    run("init", cwd=repo.root)
    assert written(repo) == {"claude", "cursor", "vscode"}
    assert json.loads(run("init", "--json", "--editor", "codex", cwd=repo.root).stdout)["mcp_url"] == url

    texts = {name: (repo.root / EDITORS[name].mcp.file).read_text() for name in written(repo)}
    arguments = "-c alias.vectr=!vectr -c include.path=~/.vectr/gitconfig vectr mcp-stdio".split()
    entry = {"command": "git", "args": arguments, "env": {"VECTR_EDITOR_FOLDER": "."}}
    with_folder = entry | {"env": {"VECTR_EDITOR_FOLDER": "${workspaceFolder}"}}
    assert json.loads(texts["claude"]) == {"mcpServers": {"vectr": {"type": "stdio", **entry}}}
    assert json.loads(texts["cursor"]) == {"mcpServers": {"vectr": with_folder}}
    assert json.loads(texts["vscode"]) == {"servers": {"vectr": {"type": "stdio", **with_folder}}}
    assert tomllib.loads(texts["codex"]) == {
        "mcp_optional_startup_grace_ms": 5_000,
        "mcp_servers": {"vectr": entry | {"env_vars": mock.ANY, "omit_tools_from": ["deferred"]}},
    }
    assert json.loads(run("init", "--json", cwd=repo.root).stdout)["written"] == []


def test_no_ide_config_is_remembered(repo):
    run("init", "--no-ide-config", cwd=repo.root)
    assert "No editor was configured" in run("init", cwd=repo.root).stderr
    assert written(repo) == set()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_everything_in_a_json_config_is_kept(repo, encoding, newline):
    before = COMMENTED.replace("\n", newline).encode(encoding)
    file = repo.write("mcp.json", before)
    assert servers("vscode", file).add(SERVER)
    after = file.read_bytes().decode(encoding)
    assert is_subsequence(before, file.read_bytes())
    assert after.count("\n") == after.count(newline)
    assert jsonc.loads(after)["servers"] == jsonc.loads(COMMENTED)["servers"] | {"vectr": {"type": "http", "url": URL}}
    assert not servers("vscode", file).add(SERVER)
    assert servers("vscode", file).remove(set())
    assert file.read_bytes() == before


def test_only_the_url_of_our_own_entry_changes(repo):
    text = '{"mcpServers": {"vectr": {"url": "http://localhost:1/mcp", /* key */ "headers": {"X-Api-Key": "k"}}}}'
    file = repo.write("real.json", text)
    file.chmod(0o640)
    (repo.root / "link.json").symlink_to(file)
    servers("cursor", repo.root / "link.json").add(SERVER)
    assert (file.read_text(), file.stat().st_mode & 0o777) == (text.replace("http://localhost:1/mcp", URL), 0o640)


@pytest.mark.parametrize("editor", [name for name, editor in EDITORS.items() if not editor.mcp.is_per_user])
def test_an_entry_goes_from_a_command_to_a_teams_url_and_back(repo, editor):
    file = ServerList.of(EDITORS[editor].mcp, Files(repo.root), repo.root)
    local = McpServer(URL, needs_key=True, command=("git", "vectr"))
    file.add(local)
    with_command = file.entry()
    assert file.add(McpServer(URL, needs_key=True, is_chosen=True))
    assert file.entry()["url"] == URL and not {"command", "args", "env", "env_vars"} & file.entry().keys()
    assert file.add(local) and file.entry() == with_command
    assert file.remove(set()) and not file.path.exists()


def test_a_stdio_entry_is_left_as_it_is(repo):
    file = repo.write("a.json", '{"mcpServers": {"vectr": {"command": "vectr"}}}')
    assert not servers("claude", file).add(SERVER)


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "o3"  # mine\n[mcp_servers.other]\ncommand = "x"',
        'mcp_servers = { other = { command = "x" } }\n',
        '# vectr-start\n[mcp_servers.vectr]\nurl = "http://localhost:1/mcp"\n# mine\n[other]\nb = 1\n# vectr-end\n',
    ],
)
def test_everything_in_a_toml_config_is_kept(repo, text):
    file = repo.write("config.toml", text)
    servers("codex", file).add(SERVER)
    expected = tomllib.loads(text)
    expected.setdefault("mcp_servers", {})["vectr"] = {"url": URL, "omit_tools_from": ["deferred"]}
    assert tomllib.loads(file.read_text()) == expected
    assert is_subsequence(text.replace("http://localhost:1/mcp", URL), file.read_text())
    servers("codex", file).remove(set())
    rest = file.read_text() if text else ""
    assert "vectr" not in rest and ("# mine" in rest) == ("# mine" in text) and ("other" in rest) == ("other" in text)


@pytest.mark.parametrize(
    "text", ['{"mcpServers": {', "[]", '{"mcpServers": []}', '{"mcpServers": {"vectr": {"url": "https://team/mcp"}}}']
)
def test_a_config_that_cannot_be_merged_is_left_untouched_with_the_snippet(repo, text):
    file = repo.write(".mcp.json", text)
    message = run("init", cwd=repo.root).stderr
    assert file.read_text() == text
    assert "untouched" in message and '{"mcpServers": {"vectr": {"type": "stdio"' in message


def test_assigning_agrees_with_a_dictionary_however_the_file_is_laid_out():
    chooser = random.Random(0)

    def gap():
        return chooser.choice(["", " ", "\n", "\r\n  ", ' /* "a": {, */ ', " // },\n"])

    def lay_out(value):
        if not isinstance(value, dict):
            return json.dumps(value)
        members = [f"{gap()}{json.dumps(key)}{gap()}:{gap()}{lay_out(inner)}{gap()}" for key, inner in value.items()]
        return "{" + ",".join(members) + (chooser.choice(["", ","]) if members else "") + gap() + "}"

    for _ in range(500):
        model = chooser.choice([{}, {"a": {}}, {"z": "//", "a": {"b": {"c": 1}, "y": [1]}}, {"a": {"x": "/*"}, "z": 1}])
        text = gap() + lay_out(model) + gap()
        model.setdefault("a", {}).setdefault("b", {})["c"] = "new"
        assert jsonc.loads(text := jsonc.assign(text, ["a", "b", "c"], "new")) == model
        model["l"] = [1, 2]
        assert jsonc.loads(text := jsonc.assign(jsonc.assign(text, ["l", 0], 1), ["l", 1], 2)) == model
        for key in chooser.sample(list(model), len(model)):
            del model[key]
            assert jsonc.loads(text := jsonc.remove(text, [key])) == model


def test_cline_gets_the_file_that_its_extension_reads_now(repo):
    extension = Path.home() / ".config/Code/User/globalStorage/saoudrizwan.claude-dev"
    extension.mkdir(parents=True)
    run("init", "--editor", "cline", cwd=repo.root)
    assert "streamableHttp" in (Path.home() / ".cline/data/settings/cline_mcp_settings.json").read_text()
    assert list(extension.iterdir()) == []


def test_exclusions_are_added_to_vectrignore_once(repo):
    file = repo.write(".vectrignore", b"# mine\r\nvendor")
    for _ in range(2):
        run("init", "--exclude", "vendor", "--exclude", "dist", cwd=repo.root)
    assert file.read_bytes() == b"# mine\r\nvendor\r\ndist\r\n"


def test_a_user_may_let_codex_defer_the_tools(repo):
    file = repo.write(
        ".codex/config.toml", '[mcp_servers.vectr]\nurl = "http://localhost:1/mcp"\nomit_tools_from = []\n'
    )
    servers("codex", file).add(SERVER)
    assert tomllib.loads(file.read_text())["mcp_servers"]["vectr"] == {"url": SERVER.url, "omit_tools_from": []}


@pytest.mark.parametrize(
    ("text", "wait"),
    [
        ("#:schema codex.json\r\n[other]\r\nb = 1\r\n", 5_000),
        ("mcp_optional_startup_grace_ms = 200  # Mine\n", 200),
    ],
)
def test_codex_is_told_to_wait_for_the_command_unless_the_user_has_said_how_long(repo, text, wait):
    file = repo.write(".codex/config.toml", text.encode())
    run("init", cwd=repo.root)
    assert tomllib.loads(file.read_text())["mcp_optional_startup_grace_ms"] == wait
    assert file.read_text().startswith(text.splitlines()[0])
    run("init", "--reset-config", cwd=repo.root)
    assert file.read_bytes() == text.encode()
