"""`vectr init` as a whole: entries, guidance and hooks, and taking them out again."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest
from support.notes import command
from support.processes import eventually
from vectr.api.editors import EDITORS
from vectr.api.mcp import INSTRUCTIONS, list_tools
from vectr.cli.setup.guidance import guidance_lines

EVERY_EDITOR = [f"--editor={name}" for name in EDITORS]
OWN_HOOKS = """\
{
  // ours
  "permissions": {"allow": ["Bash(ls)"]},
  "hooks": {
    "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "./guard"}]}]
  }
}
"""


def files_in(repo):
    found = [*repo.root.rglob("*"), *Path.home().rglob("*")]
    # All workspaces share the launcher, so a reset of one leaves it.
    return {file: file.read_bytes() for file in found if file.is_file() and file.name != "gitconfig"}


def test_twice_changes_nothing_and_a_reset_gives_every_file_back(repo):
    repo.write("CLAUDE.md", b"# Mine\r\n\r\nBe brief.\r\n")
    repo.write(".claude/settings.json", OWN_HOOKS)
    repo.write(".gemini/settings.json", '{"theme": "dark"}')
    repo.write(".codex/config.toml", 'model = "o3"\n')
    repo.commit()
    repo.write(".git/hooks/post-commit", "#!/usr/bin/env bash\nexec ./notify\n")
    before = files_in(repo)
    for flags in ([], ["--hooks"], ["--hooks", *EVERY_EDITOR]):
        command(repo.root, "init", *flags)
        once = files_in(repo)
        assert "Added" not in command(repo.root, "init", *flags)
        assert files_in(repo) == once
    with_hooks = [editor for editor in EDITORS.values() if editor.hooks]
    assert sum(b"vectr hook " in data for data in once.values()) == len(with_hooks) + 1  # And git's.
    assert sum(b"/mcp" in data or b"mcp-stdio" in data for data in once.values()) == len(EDITORS)
    assert not any(b"enableAll" in data for data in once.values())
    command(repo.root, "init", "--reset-config")
    assert files_in(repo) == before


def test_what_vectr_1_12_wrote_is_brought_up_to_date(repo):
    group = {"matcher": "Edit", "hooks": [{"command": "./mine"}, {"command": "vectr hook pre-tool-use"}]}
    settings = repo.write(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [group]}}))
    former = "Mine\n<!-- vectr-start -->\n" + "Always call vectr_search.\n" * 20 + "<!-- vectr-end -->\nMine too\n"
    guidance = repo.write("CLAUDE.md", former)
    assert "CLAUDE.md.before" in command(repo.root, "init")
    assert (repo.root / ".vectr/CLAUDE.md.before").read_text() == former
    assert "Always" not in guidance.read_text() and guidance.read_text().endswith("-->\nMine too\n")
    groups = json.loads(settings.read_text())["hooks"]["PreToolUse"]
    assert groups == [{"matcher": "Edit", "hooks": [{"command": "./mine"}]}]


def test_a_line_of_the_users_inside_the_guidance_is_kept(repo):
    command(repo.root, "init")
    file = repo.root / "CLAUDE.md"
    file.write_text(file.read_text().replace("## Vectr\n", "## Vectr\nSkip vendor/.\n"))
    command(repo.root, "init", "--style", "memory-only")
    command(repo.root, "init")
    assert "Skip vendor/." in file.read_text() and "vectr_search" not in file.read_text()
    command(repo.root, "init", "--reset-config")
    assert file.read_text() == "Skip vendor/.\n"


def test_guidance_is_not_repeated_in_a_file_that_imports_it(repo):
    importing = repo.write("CLAUDE.md", "@AGENTS.md\n")
    imported = repo.write("AGENTS.md", "Be brief.\n")
    command(repo.root, "init")
    assert importing.read_text() == "@AGENTS.md\n" and "vectr_search" in imported.read_text()


def test_a_key_is_written_only_as_a_reference(repo, monkeypatch):
    command(repo.root, "init", *EVERY_EDITOR)
    monkeypatch.setenv("VECTR_API_KEY", "s3cret-value")
    command(repo.root, "init", *EVERY_EDITOR)
    texts = {name: editor.mcp.path(repo.root).read_text() for name, editor in EDITORS.items()}
    assert not any(b"s3cret" in data for data in files_in(repo).values())
    del texts["claude"]  # It passes its whole environment on.
    assert json.loads(texts["gemini"])["mcpServers"]["vectr"]["env"]["VECTR_API_KEY"] == "${VECTR_API_KEY}"
    assert json.loads(texts.pop("vscode"))["inputs"][0]["password"]
    assert "VECTR_API_KEY" in tomllib.loads(texts["codex"])["mcp_servers"]["vectr"]["env_vars"]
    assert all("VECTR_API_KEY" in text for text in texts.values())
    command(repo.root, "init", "--reset-config")
    assert files_in(repo) == {}


@pytest.mark.parametrize(
    ("name", "text"),
    [(".claude/settings.local.json", '{"hooks": []}'), (".git/hooks/post-commit", "#!/usr/bin/python\n")],
)
def test_a_hook_file_that_cannot_be_merged_is_left_alone(repo, name, text):
    repo.commit()
    file = repo.write(name, text)
    assert "vectr hook" in command(repo.root, "init", "--hooks")
    assert file.read_text() == text


def test_a_commit_leaves_a_note(repo):
    repo.commit()
    command(repo.root, "init", "--hooks")
    repo.commit()
    sha = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=repo.root, text=True)[:12]
    eventually(lambda: f"Commit {sha}: state" in command(repo.root, "recall"))


def test_guidance_and_tools_fit_their_budget():
    tools = json.dumps({"tools": list_tools()}, separators=(",", ":"))
    assert len(tools + INSTRUCTIONS + "\n".join(guidance_lines("memory-first"))) // 4 <= 4_000
