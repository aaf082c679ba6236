"""Hook commands name their editor, and those that earlier releases wrote keep working."""

import json
import subprocess

import pytest
from support.editor import hook_commands
from support.notes import LocalMemory, command
from support.processes import VECTR
from vectr.api.editors import DIALECTS, find_dialect


def test_commands_name_their_editor(repo):
    command(repo.root, "init", "--hooks")
    assert hook_commands(repo.root / ".claude/settings.local.json")[0].endswith("hook session-start --editor claude")
    assert hook_commands(repo.root / ".cursor/hooks.json")[-1].endswith("hook pre-compact --editor cursor --json")


def test_the_text_to_paste_has_every_hook(repo):
    repo.write(".claude/settings.local.json", "{")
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
