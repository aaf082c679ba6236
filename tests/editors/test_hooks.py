"""Hook commands name their editor, and those that earlier releases wrote keep working."""

import json
import subprocess

import pytest
from support.notes import LocalMemory, command
from support.processes import VECTR
from vectr.api.editors import DIALECTS, find_dialect


def commands_in(file):
    groups = [group for groups in json.loads(file.read_text())["hooks"].values() for group in groups]
    return [hook["command"] for group in groups for hook in group.get("hooks", [group])]


def without_flags(file):
    """The file as the release before this one wrote it."""
    text = file.read_text()
    for line in commands_in(file):
        text = text.replace(f'"{line}"', f'"{line.partition(" --")[0]}"')
    return text


def test_new_commands_name_their_editor(repo):
    command(repo.root, "init", "--hooks")
    assert "vectr hook session-start --editor claude" in commands_in(repo.root / ".claude/settings.json")
    assert "vectr hook pre-compact --editor cursor --json" in commands_in(repo.root / ".cursor/hooks.json")


def test_earlier_commands_are_left_as_they_are_and_known_as_ours(repo):
    """Codex would ask the user to trust a command that had changed."""
    command(repo.root, "init", "--hooks")
    file = repo.root / ".codex/hooks.json"
    earlier = without_flags(file)
    file.write_text(earlier)
    command(repo.root, "init", "--hooks")
    assert file.read_text() == earlier
    assert ".codex/hooks.json has every hook" in command(repo.root, "doctor")
    command(repo.root, "init", "--reset-config")
    assert not file.exists()


def test_a_copy_that_an_earlier_release_has_added_replaces_ours(repo):
    command(repo.root, "init")
    file = repo.root / ".claude/settings.json"
    ours, earlier = json.loads(file.read_text())["hooks"], json.loads(without_flags(file))["hooks"]
    file.write_text(json.dumps({"hooks": {event: ours[event] + earlier[event] for event in ours}}))
    command(repo.root, "init")
    assert json.loads(file.read_text())["hooks"] == earlier


def test_the_text_to_paste_has_every_hook(repo):
    repo.write(".claude/settings.json", "{")
    assert command(repo.root, "init").count("vectr hook pre-tool-use") == 2


@pytest.mark.parametrize(
    ("named", "payload", "editor"),
    [
        ("gemini", {"hook_event_name": "SessionStart"}, "gemini"),
        ("claude", {"turn_id": "1"}, "claude"),
        ("claude", {"cursor_version": "3"}, "cursor"),
        ("codex", {"conversation_id": "c"}, "codex"),
        ("", {"cursor_version": "3", "turn_id": "1"}, "cursor"),
        ("", {"hook_event_name": "AfterTool"}, "gemini"),
        ("", {"turn_id": "1"}, "codex"),
        ("", {"hook_event_name": []}, "claude"),
        ("from-a-later-release", {"turn_id": "1"}, "codex"),
    ],
)
def test_the_named_editor_counts_unless_another_runs_its_hooks(named, payload, editor):
    assert find_dialect(named, payload) is DIALECTS[editor]


def test_the_route_replies_in_the_named_editors_dialect(repo):
    notes = LocalMemory(repo.root)
    notes.remember("Round once", kind="directive")
    reply = notes.http.post("/hook/session-start", params={"editor": "cursor"}, body='{"session_id": "s"}')
    assert "Round once" in json.loads(reply.text)["additional_context"]


def test_with_no_daemon_the_command_keeps_to_the_dialect(repo):
    def hook(*arguments):
        done = subprocess.run([VECTR, "hook", *arguments], input=b"{}", cwd=repo.root, capture_output=True, check=True)
        return done.stdout

    command(repo.root, "remember", "Round once", "--kind", "directive")
    assert "Round once" in json.loads(hook("session-start", "--editor", "cursor", "--json"))["additional_context"]
    assert hook("post-tool-use", "--editor", "cursor", "--json") == b"{}\n"
    assert hook("post-tool-use", "--editor") == b""
