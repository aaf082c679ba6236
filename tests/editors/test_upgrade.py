"""Configs that the first release wrote are brought up to date, and no hook is doubled."""

import json
import shutil
import tarfile
import tomllib
from pathlib import Path

import pytest
import yaml
from support.editor import hook_commands
from support.notes import LocalMemory, command
from vectr.api.editors import EDITORS

RELEASE = Path(__file__).parents[1] / "releases/dea87f9"


@pytest.fixture
def project(repo, tmp_path):
    with tarfile.open(RELEASE / "stored.tar.xz") as archive:
        archive.extractall(tmp_path, [each for each in archive if "editors/" in each.name], filter="data")
    shutil.copytree(tmp_path / "editors/workspace", repo.root, dirs_exist_ok=True)
    repo.commit()
    shutil.copy(tmp_path / "editors/post-commit", repo.root / ".git/hooks")
    return repo


def test_all_but_the_hooks_of_codex_are_updated_unasked(project):
    codex = project.root / ".codex/hooks.json"
    trusted = codex.read_bytes()
    printed = command(project.root, "init")
    assert codex.read_bytes() == trusted and "`vectr init --hooks --editor codex` updates them" in printed
    assert "Codex's hooks are outdated" in command(project.root, "doctor")
    assert "Moved Vectr's hooks" in printed and not (project.root / ".claude/settings.json").exists()
    assert "git -c" in (project.root / ".git/hooks/post-commit").read_text()
    for editor in EDITORS.values():
        if not editor.mcp.is_per_user:
            text = (project.root / editor.mcp.file).read_text()
            assert text.count("mcp-stdio") == 1 and "http" not in text

    assert "until you trust it again" in command(project.root, "init", "--hooks")
    for config in (editor.hooks for editor in EDITORS.values() if editor.hooks):
        assert [line.split()[0] for line in hook_commands(project.root / config.file)] == ["git"] * len(config.events)
    assert "outdated" not in command(project.root, "init", "--hooks") + command(project.root, "doctor")


@pytest.mark.parametrize(
    "program", ["vectr", "/opt/venv/bin/vectr", "'/my tools/vectr'", r'"C:\My Tools\Scripts\vectr.exe"']
)
def test_a_hook_keeps_its_place_and_its_timeout_and_a_second_copy_goes(repo, program):
    ours = {"command": f"{program} hook session-start", "timeout": 3}
    others = [{"command": "./mine"}, {"command": "other hook session-start"}, {"command": "a; vectr hook pre-compact"}]
    groups = [{"hooks": [ours, *others]}, {"hooks": [{"command": "vectr hook session-start"}]}]
    file = repo.write(".gemini/settings.json", json.dumps({"hooks": {"SessionStart": groups}}))
    command(repo.root, "init")
    [group] = json.loads(file.read_text())["hooks"]["SessionStart"]
    assert group["hooks"][1:] == others
    assert group["hooks"][0]["timeout"] == 3 and group["hooks"][0]["command"].startswith("git ")


def test_a_yaml_entry_that_was_edited_is_updated_and_keeps_the_users_lines(project):
    file = project.root / EDITORS["continue"].mcp.file
    file.write_text("---\n" + file.read_text().replace('/mcp"', '/mcp"  # mine') + "    connectionTimeout: 5")
    command(project.root, "init")
    [entry] = yaml.safe_load(file.read_text())["mcpServers"]
    assert (
        entry.keys() == {"name", "type", "command", "args", "env", "connectionTimeout"} and "# mine" in file.read_text()
    )


def test_a_call_that_an_old_branchs_hook_reports_too_is_recorded_once(repo):
    notes = LocalMemory(repo.root)
    for call_id in ("toolu_1", "toolu_1", "toolu_2"):
        notes.hook("post-tool-use", tool_name="Bash", tool_input={"command": "make"}, tool_use_id=call_id)
    assert notes.status()["episodes_count"] == 2


def test_an_entry_keeps_the_users_keys(repo):
    url = "http://localhost:1/mcp"
    plain = repo.write(".mcp.json", json.dumps({"mcpServers": {"vectr": {"type": "http", "url": url, "timeout": 5}}}))
    headers = {"X-Api-Key": "mine"}
    with_key = repo.write(".cursor/mcp.json", json.dumps({"mcpServers": {"vectr": {"url": url, "headers": headers}}}))
    codex = repo.write(".codex/config.toml", f'[mcp_servers.vectr]\nurl = "{url}"\nenv_vars = ["MINE"] # why\n')
    command(repo.root, "init")
    assert json.loads(plain.read_text())["mcpServers"]["vectr"].keys() == {"type", "command", "args", "env", "timeout"}
    assert json.loads(with_key.read_text())["mcpServers"]["vectr"].keys() == {"url", "headers"}
    entry = tomllib.loads(codex.read_text())["mcp_servers"]["vectr"]
    assert "url" not in entry and {"MINE", "VECTR_CACHE_DIR"} <= set(entry["env_vars"])


@pytest.mark.parametrize("wrapped", ["uv run {}", "{} 2>/dev/null || true"])
def test_a_hook_that_the_user_has_wrapped_is_not_doubled(project, wrapped):
    former = project.root / ".claude/settings.json"
    [line] = [each for each in hook_commands(former) if "user-prompt-submit" in each]
    former.write_text(former.read_text().replace(line, wrapped.format(line)))
    for _ in range(2):
        command(project.root, "init")
        assert hook_commands(former) == [wrapped.format(line)]
        assert not any("user-prompt-submit" in each for each in hook_commands(former.with_name("settings.local.json")))
    assert "settings.local.json has every hook" in command(project.root, "doctor")
