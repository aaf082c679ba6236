"""Set-up names what each editor will ask, and doctor reads the answers. tests/agents has the real programs."""

import json
from pathlib import Path

import pytest
from support.notes import LocalMemory, command
from vectr.cli.doctor.approvals import check_approvals
from vectr.cli.doctor.examination import Examination
from vectr.cli.target import Target


def write(path, content):
    file = Path.home() / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content), newline="")


def findings(root, level="warning"):
    found = check_approvals(Examination(Target(paths=[root])))
    return "\n".join(each.message for each in found if each.level == level)


def test_set_up_names_what_each_editor_will_ask(repo):
    said = command(repo.root, "init", "--hooks", "--editor", "codex", "--editor", "gemini", "--editor", "cursor")
    assert "Claude Code will ask you to trust this folder, and to use the MCP server vectr (the preselected" in said
    assert "Codex will ask you to trust this project, and to trust Vectr's hooks" in said
    assert "Gemini CLI will ask you to trust this folder." in said
    assert "Cursor will ask you to enable the MCP server vectr." in said

    write(".gemini/trustedFolders.json", {str(repo.root): "TRUST_FOLDER"})
    still_asking = [
        line.split(" will ask")[0] for line in command(repo.root, "init").splitlines() if "will ask" in line
    ]
    assert still_asking == ["Codex"]


def test_no_approval_is_ever_written(repo):
    write(".claude.json", {"projects": {}})
    write(".codex/config.toml", "model = 'any'\n")
    write(".gemini/trustedFolders.json", {})
    answers = [Path.home() / name for name in (".claude.json", ".codex/config.toml", ".gemini/trustedFolders.json")]
    before = [file.read_bytes() for file in answers]
    command(repo.root, "init", "--hooks", "--editor", "codex", "--editor", "gemini")
    assert "Codex has yet to ask you to trust this project" in command(repo.root, "doctor")
    assert [file.read_bytes() for file in answers] == before
    written = "".join(file.read_text() for file in repo.root.rglob("*") if file.is_file())
    assert not any(key in written for key in ("McpjsonServers", "enableAllProject", "trust", "permissions"))


def test_claude_code_is_not_warned_about_where_it_is_not_used(repo):
    command(repo.root, "init")
    assert findings(repo.root) == ""
    assert "It will ask you to trust this folder" in findings(repo.root, "ok")
    write(".claude.json", {})
    assert "Claude Code has yet to ask you to trust this folder, and to use" in findings(repo.root)


@pytest.mark.parametrize(
    ("local", "users", "project", "warning"),
    [
        ({"enabledMcpjsonServers": ["vectr"]}, {}, {}, ""),
        ({}, {"enableAllProjectMcpServers": True}, {}, ""),
        ({}, {}, {"enabledMcpjsonServers": ["vectr"]}, ""),
        ({"enabledMcpjsonServers": "vectr-2"}, {}, {}, "has yet to ask you to use the MCP server"),
        ({"disabledMcpjsonServers": ["vectr"]}, {"enableAllProjectMcpServers": True}, {}, "disabledMcpjsonServers in"),
        ({"enabledMcpjsonServers": ["vectr"]}, {}, {"disabledMcpServers": ["vectr"]}, "disabledMcpServers in"),
        ({"enabledMcpjsonServers": ["vectr"]}, {"disableAllHooks": True}, {}, "set not to run hooks"),
        ({"enabledMcpjsonServers": ["vectr"], "disableAllHooks": False}, {"disableAllHooks": True}, {}, ""),
    ],
)
def test_claude_codes_answers(repo, local, users, project, warning):
    repo.write(".claude/settings.local.json", json.dumps(local))
    write(".claude/settings.json", users)
    projects = {str(repo.root.parent): {"hasTrustDialogAccepted": True}, str(repo.root): project, "\0": 1}
    write(".claude.json", {"history": "x" * 3_000_000, "projects": projects})
    said = command(repo.root, "init")
    assert warning in findings(repo.root) if warning else findings(repo.root) == ""
    assert ("Claude Code" in said) == bool(warning)


@pytest.mark.parametrize(
    ("rules", "warning"),
    [
        ({"project": "TRUST_FOLDER"}, ""),
        ({"project/": "TRUST_FOLDER", ".": "DO_NOT_TRUST"}, ""),
        ({"other": "TRUST_PARENT"}, ""),
        ({"proj": "TRUST_FOLDER"}, "has yet to ask"),
        ({".": "TRUST_FOLDER", "project": "DO_NOT_TRUST"}, "set not to trust this folder"),
    ],
)
def test_geminis_rules_for_folders(repo, rules, warning):
    command(repo.root, "init", "--editor", "gemini")
    text = json.dumps({f"{repo.root.parent}/{folder}": level for folder, level in rules.items()})
    write(".gemini/trustedFolders.json", f"\ufeff// Mine.\r\n{text}\r\n")
    assert warning in findings(repo.root) if warning else findings(repo.root) == ""


@pytest.mark.parametrize(
    ("config", "warning"),
    [
        ("[projects.'ROOT']\ntrust_level = 'untrusted'", "set not to trust this project"),
        ("[projects.'ROOT']\ntrust_level = 'trusted'", "Codex has yet to ask you to trust Vectr's hooks (/"),
        ("[hooks.state.'ROOT/.codex/hooks.json:session_start:0:0']\ntrusted_hash = 'old'", "hooks again, as they"),
        ("[hooks.state.'ROOT/.codex/hooks.json:session_start:0:0']\nenabled = false", "not to run all of"),
        ("[features]\nhooks = false", "features.hooks in"),
        ("projects = 3\nhooks = []", "trust this project, and to trust Vectr's hooks"),
        ("[projects", "config.toml cannot be read: it does not parse"),
    ],
)
def test_codexs_answers(repo, tmp_path, monkeypatch, config, warning):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    write(tmp_path / "codex/config.toml", config.replace("ROOT", str(repo.root)))
    command(repo.root, "init", "--hooks", "--editor", "codex")
    assert warning in findings(repo.root)


def test_doctor_tells_when_each_editors_hook_last_fired(repo):
    command(repo.root, "init", "--hooks", "--editor", "codex")
    notes = LocalMemory(repo.root)
    assert "No hook of Codex has fired here yet." in findings(repo.root, "ok")
    notes.hook("user-prompt-submit", prompt="Hello", turn_id="1")
    said = findings(repo.root, "ok")
    assert "A hook of Codex last fired " in said
    assert "No hook of Claude Code has fired here yet." in said


def test_claude_codes_answers_in_the_main_checkout_hold_in_a_worktree(repo, tmp_path):
    command(repo.root, "init")
    repo.commit()
    repo.git("worktree", "add", tmp_path / "beside")
    repo.write(".claude/settings.local.json", '{"disabledMcpjsonServers": ["vectr"]}')
    assert "set not to use the MCP server vectr" in findings(tmp_path / "beside")


@pytest.mark.parametrize("answer", [None, False, "", "do_not_trust"])
def test_an_answer_that_gemini_does_not_know_is_no_approval(repo, answer):
    command(repo.root, "init", "--editor", "gemini")
    write(".gemini/trustedFolders.json", {str(repo.root): answer})
    assert "Gemini CLI has yet to ask you to trust this folder" in findings(repo.root)
