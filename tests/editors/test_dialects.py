"""What is special in each editor's payloads. VS Code's and Cursor's are as their makers describe them."""

import json
from urllib.parse import quote

import pytest
from support.notes import LocalMemory, ids_in
from vectr.api.editors import DIALECTS, find_dialect
from vectr.api.hooks.payload import HookPayload
from vectr.api.wire import ROOT_HEADER

STAMP = {"timestamp": "2026-12-01T10:00:00.000Z"}


@pytest.fixture
def notes(shop):
    return LocalMemory(shop.root)


def from_vscode(notes, hook, event, tool="", tool_input=None, **more):
    """What Claude Code's hook prints when VS Code runs it."""
    payload = STAMP | {"cwd": str(notes.root), "sessionId": "v", "hookEventName": event}
    payload |= {"tool_name": tool, "tool_input": tool_input, **more}
    return notes.http.post(f"/hook/{hook}", params={"editor": "claude"}, body=json.dumps(payload)).text


def context_in(printed):
    return json.loads(printed)["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize(
    ("named", "payload", "editor"),
    [
        ("claude", {"hookEventName": "SessionStart"}, "vscode"),
        ("", STAMP | {"hook_event_name": "PreToolUse"}, "vscode"),
        ("", STAMP | {"hook_event_name": "AfterTool"}, "gemini"),
        ("claude", STAMP | {"hook_event_name": "PreToolUse", "permission_mode": "default"}, "claude"),
    ],
)
def test_vscode_is_told_from_the_others(named, payload, editor):
    assert find_dialect(named, payload) is DIALECTS[editor]


@pytest.mark.parametrize(
    ("tool", "tool_input"),
    [
        ("read_file", {"filePath": "shop/auth.py", "startLine": 1, "endLine": 9}),
        ("replace_string_in_file", {"filePath": "shop\\auth.py", "oldString": "a", "newString": "b"}),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": "README.md"}, {"filePath": "shop/auth.py"}]}),
        ("apply_patch", {"input": "*** Begin Patch\n*** Update File: shop/auth.py\n*** End Patch"}),
        ("editFiles", {"files": ["shop/auth.py"]}),
        ("run_in_terminal", {"command": "Get-Content shop\\auth.py", "isBackground": False}),
    ],
)
def test_a_files_note_reaches_vscode_once(notes, tool, tool_input):
    note = notes.remember("The salt is fixed", kind="gotcha", anchors=["shop/auth.py"])
    assert ids_in(context_in(from_vscode(notes, "pre-tool-use", "PreToolUse", tool, tool_input))) == [note]
    assert from_vscode(notes, "pre-tool-use", "PreToolUse", tool, tool_input) == ""


def test_vscodes_other_tools_use_up_no_note_and_leave_no_episode(notes):
    """It ignores matchers."""
    notes.remember("The salt is fixed", kind="gotcha", anchors=["shop/auth.py"])
    for hook, event in (("pre-tool-use", "PreToolUse"), ("post-tool-use", "PostToolUse")):
        assert from_vscode(notes, hook, event, "list_dir", {"path": "shop/auth.py", "command": "ls"}) == ""
    assert notes.call("episodes")["episodes"] == []
    assert from_vscode(notes, "pre-compact", "PreCompact", trigger="auto") == ""


def test_vscodes_terminal_and_edits_make_an_arc(notes):
    def after(number, tool, tool_input, response):
        # It runs the hook once for each matcher that it ignores.
        for _ in range(2):
            more = {"tool_response": response, "tool_use_id": f"call-{number}"}
            from_vscode(notes, "post-tool-use", "PostToolUse", tool, tool_input, **more)

    after(1, "run_in_terminal", {"command": "./deploy"}, "No target is set\n\nCommand exited with code 2")
    after(2, "replace_string_in_file", {"filePath": "deploy", "oldString": "T=", "newString": "T=eu"}, "Edited")
    after(3, "run_in_terminal", {"command": "./deploy"}, "Deployed")
    assert len(notes.call("episodes")["episodes"]) == 3
    assert "- T=\n    + T=eu" in notes.tool("distill")


@pytest.mark.parametrize(("root", "cwd"), [("/c:/code/shop", "c:/code/shop"), ("/D:", "D:"), ("/c/shop", "/c/shop")])
def test_cursors_root_on_windows_loses_its_first_slash(root, cwd):
    payload = json.dumps({"cursor_version": "3", "workspace_roots": [root]}).encode()
    assert HookPayload("session-start", payload).cwd == cwd


@pytest.mark.parametrize("file", ["c:\\Code\\shop\\shop\\auth.py", "/c:/Code/shop/shop/auth.py", "shop\\auth.py"])
def test_a_teams_server_follows_cursor_on_windows(notes, file):
    note = notes.remember("The salt is fixed", kind="gotcha", anchors=["shop/auth.py"])
    payload = {"cursor_version": "3", "workspace_roots": ["/c:/Code/shop"]}
    payload |= {"tool_name": "Read", "tool_input": {"file_path": file}}
    headers = {ROOT_HEADER: quote("C:\\Code\\shop")}
    reply = notes.http.post("/hook/post-tool-use", body=json.dumps(payload), headers=headers)
    assert ids_in(json.loads(reply.text)["additional_context"]) == [note]


def test_geminis_first_prompt_is_read_without_the_notes_before_it():
    payload = {"hook_event_name": "BeforeAgent", "prompt": "<hook_context>Round once</hook_context>\n\nFix <b> tags"}
    assert HookPayload("user-prompt-submit", json.dumps(payload).encode()).prompt == "Fix <b> tags"


@pytest.mark.parametrize(("editor", "is_delivered_again"), [("gemini", True), ("claude", False)])
def test_rules_come_again_where_a_resumed_conversation_has_lost_them(notes, editor, is_delivered_again):
    notes.remember("Round once", kind="directive")

    def delivers(hook, **fields):
        payload = json.dumps({"session_id": "s", **fields})
        return "Round once" in notes.http.post(f"/hook/{hook}", params={"editor": editor}, body=payload).text

    assert delivers("session-start", source="startup")
    assert not delivers("session-start", source="resume")
    assert delivers("user-prompt-submit", prompt="Go on") == is_delivered_again
