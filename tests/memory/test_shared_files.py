"""Shared notes' files as people write them: the format, its faults, and what a change does to the text."""

import os
import re
from pathlib import Path

import pytest
from support.notes import command
from support.sharing import NOTES

RULE = """\
---
title: Zoë's rule
kind: gotcha
priority: high
tags: [money, tax]
anchors:
  - billing.py::total
triggers:
  - command: pytest*
---

Totals are in cents.

    ---
Never round them.
"""
BODY = "Totals are in cents.\n\n    ---\nNever round them."


@pytest.mark.parametrize(
    "data",
    [
        RULE.encode(),
        RULE.encode("utf-8-sig"),
        RULE.encode("utf-16"),
        RULE.replace("\n", "\r\n").encode("utf-8-sig"),
        RULE.replace("\n", "\r").encode(),
        f"\n\n{RULE}\n\n".replace("\n---\n", "\n---  \n").encode(),
        RULE.replace("kind: gotcha", "# Reviewed.\nKind: Gotcha  # a trap")
        .replace("[money, tax]", "money, tax")
        .encode(),
        RULE.replace("\n  - billing.py::total", " .\\billing.py::total()").replace("  - command", "  command").encode(),
    ],
)
def test_a_file_is_read_however_it_was_saved(ada, data):
    ada.by_hand("team/Rule.MD", data)
    note = ada.notes()[BODY]
    assert (note["title"], note["kind"], note["priority"]) == ("Zoë's rule", "gotcha", "high")
    assert (note["tags"], note["anchors"], note["stale"]) == (["money", "tax"], ["billing.py::total"], [])
    assert ada.api.running("pytest -x") == [note["id"]]
    assert ada.warnings() == ""


def test_the_documented_examples_are_read(ada):
    page = (Path(__file__).parents[2] / "docs/sharing.md").read_text("utf-8")
    examples = re.findall(r"```markdown\n(.*?)```", page, re.DOTALL)
    for number, text in enumerate(examples):
        ada.by_hand(f"{number}.md", text)
    assert len(ada.notes()) == len(examples) > 0
    assert ada.warnings() == ""


def test_a_file_of_format_1_is_always_read(ada):
    ada.by_hand(
        "old-0123456789.md",
        """\
        ---
        format: 1
        id: 0123456789
        kind: gotcha
        pinned: true
        written_by: agent
        created: '2026-01-02T03:04:05Z'
        anchors:
          - billing.py::refund
        verified:
          - {anchor: 'billing.py::refund', at: '2026-01-02T03:04:05Z', file: 0 1f, symbol: b0b4a7f58091abad 1f 2e}
        ---
        Refunds are negative.
        """,
    )
    note = ada.notes()["Refunds are negative."]
    assert (note["created"], note["pinned"], note["stale"]) == (1767323045, True, [])
    ada.write("billing.py", "def refund():\n    return amount\n")
    assert ada.api.staleness(note["id"]) == "billing.py::refund changed"


MALFORMED = {
    "no closing": "---\nkind: gotcha\nText.",
    "not valid YAML at line 2": "---\ntitle: a: b\n---\nText.",
    "conflict's marker at line 2": "---\n<<<<<<< HEAD\nkind: task\n=======\nkind: gotcha\n>>>>>>> main\n---\nText.",
    "conflict's marker at line 4": "---\nkind: task\n---\n<<<<<<< HEAD\nOne.\n=======\nTwo.\n>>>>>>> main\n",
    "format 2, and this Vectr reads up to 1": "---\nformat: 2\nkind: {new: shape}\n---\nText.",
    "format must be a whole number": "---\nformat: one\n---\nText.",
    "kind is 'rule', and must be one of": "---\nkind: rule\n---\nText.",
    "scope is 'session'": "---\nscope: session\n---\nText.",
    "the field 'state' twice": "---\nstate: revoked\nState: active\n---\nText.",
    "needs some text": "---\nkind: gotcha\n---\n\n",
    "`name: value` lines": "---\n- a list\n---\nText.",
    "alias": "---\na: &a [x, x]\ntags: [*a, *a]\n---\nText.",
    "nested too deeply": f"---\ntags: {'[' * 20}\n---\nText.",
    "title must be plain text": "---\ntitle: [WIP]\n---\nText.",
    "'../other/x.py' is no path within": "---\nanchors: ../other/x.py\n---\nText.",
    "'/x.py' is no path within": "---\nanchors: /x.py\n---\nText.",
    "did you mean command?": "---\ntriggers: [{comand: make}]\n---\nText.",
    "created must be a date": "---\ncreated: last week\n---\nText.",
    "entry of verified is damaged": "---\nverified: [{anchor: a.py, at: 2026-01-01, file: 1 zz}]\n---\nText.",
    "holds a secret": f"Log in with ghp_{'a1B2' * 9}.",
    "is not text": "\0\0\0",
    "larger than 2 MiB": "x" * 3 * 2**20,
}


def test_each_malformed_file_is_named_and_the_others_load(ada):
    ada.by_hand("good.md", RULE)
    for number, text in enumerate(MALFORMED.values()):
        ada.by_hand(f"bad-{number}.md", text)
    os.mkfifo(ada.root / NOTES / "pipe.md")
    (ada.root / NOTES / "link.md").symlink_to("good.md")

    assert list(ada.notes()) == [BODY]
    printed = command(ada.root, "memory", "check", code=1)
    causes = dict(re.findall(rf"^{NOTES}/(\S+) is not loaded: (.*)", printed, re.MULTILINE))
    for number, cause in enumerate(MALFORMED):
        assert cause in causes[f"bad-{number}.md"]
    assert (causes["pipe.md"], causes["link.md"]) == ("it is not a regular file.", "it is a link.")
    for shown in (ada.warnings(), ada.api.tool("recall"), ada.api.tool("recall", query="zebra")):
        assert "bad-0.md is not loaded" in shown and "`vectr memory check` names 19 more" in shown


def test_a_note_comes_back_with_its_id_once_its_file_is_mended(ada):
    note_id, file = ada.share("Totals are in cents.")
    text = file.read_text()
    file.write_text(f"<<<<<<< HEAD\n{text}")
    assert ada.api.recalled() == []
    file.write_text(text)
    assert ada.api.recalled() == [note_id] and ada.warnings() == ""


def test_what_is_only_odd_is_remarked_on_and_fails_nothing(ada):
    ada.by_hand("plain.md", "Just a fact.")
    ada.by_hand("typo.md", "---\nknid: directive\n---\nA typo.")
    ada.by_hand("typo.md.orig", "A merge tool's.")
    ada.by_hand("README.md", "About this folder.")
    ada.by_hand(".typo.md.swp", "An editor's.")
    assert sorted(ada.notes()) == ["A typo.", "Just a fact."]
    printed = command(ada.root, "memory", "check")
    assert "no front matter" in printed and "no field 'knid'" in printed and "typo.md.orig" in printed
    assert "Warning" not in ada.api.tool("recall")


def test_a_copied_file_is_named_and_a_renamed_one_keeps_its_id(ada):
    note_id, file = ada.share("Totals are in cents.")
    copy = ada.by_hand("a-copy.md", file.read_text().replace("cents", "mills"))
    assert list(ada.notes()) == ["Totals are in cents."]
    assert f"a-copy.md is not loaded: it has the same id as {NOTES}/{file.name}" in ada.warnings()
    file.unlink()
    assert ada.notes()["Totals are in mills."]["id"] == note_id
    copy.rename(copy.with_name("renamed.md"))
    assert ada.notes()["Totals are in mills."]["shared_file"] == f"{NOTES}/renamed.md"
    assert ada.api.recalled() == [note_id]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_change_touches_only_its_own_lines(ada, line_end):
    text = "---\n# Ask Ada.\nKind: Directive  # firm\ntags:\n- a\n- b\n# Ours.\nowner: ada\n---\nText.  \n\n"
    file = ada.by_hand("rule.md", text.replace("\n", line_end).encode())
    (note_id,) = ada.api.recalled()
    ada.api.call("pin", note_id=note_id)
    ada.api.call("notes/edit", note_id=note_id, tags=["c"])
    expected = text.replace("- a\n- b", "  - c").replace("ada\n", "ada\npinned: true\n")
    assert file.read_bytes().decode() == expected.replace("\n", line_end)


@pytest.mark.parametrize("text", ["Text.", "---\n{kind: gotcha}\n---\nText.", "---\n  kind: gotcha\n---\nText."])
def test_a_file_in_any_form_can_be_revoked(ada, tmp_path, text):
    ada.by_hand("rule.md", text)
    before = ada.notes()["Text."]
    ada.api.call("revoke", note_id=before["id"], reason="No: #2 is 'right'.")
    ada.commit()
    bob = ada.clone(tmp_path / "bob")
    after = bob.notes()["Text."]
    assert (after["kind"], after["state"]) == (before["kind"], "revoked")
    assert "[REVOKED] No: #2 is 'right'." in bob.api.tool("recall")


@pytest.mark.parametrize("word", ["no", "0123", "a: b", "#1", "*x", "- y", "'q'", "日本語", "{a}", "---"])
def test_any_text_survives_the_file(ada, tmp_path, word):
    content = f"---\n{word}\n---\n\n## Heading\n\tkind: task\n\n```\nopen fence"
    _, file = ada.share(content, title=word, tags=[word], triggers=[{"command": word, "cooldown": 90}])
    ada.commit()
    note = ada.clone(tmp_path / "bob").notes()[content]
    assert (note["title"], note["tags"], note["triggers"]) == (word, [word], [{"command": word, "cooldown": 90}])
    assert re.fullmatch(r"[a-z0-9-]+\.md", file.name)


def test_files_of_one_name_in_two_subfolders_are_two_notes(ada):
    ada.by_hand("api/setup.md", "---\nsuperseded_by: web/setup\n---\nAPI.")
    ada.by_hand("web/setup.md", "---\nkind: directive\n---\nWeb.")
    assert {text: note["state"] for text, note in ada.notes().items()} == {"API.": "superseded", "Web.": "active"}
