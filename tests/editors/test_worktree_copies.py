"""Worktrees get the configs that are not committed, and git sees none of them."""

import pytest
from support.editor import hook_commands
from support.notes import LocalMemory, command
from support.repo import Repo
from vectr.api.editors import EDITORS
from vectr.cli.setup import WorktreeCopies, entry_in


def add_worktree(repo, folder):
    repo.git("worktree", "add", "--detach", folder)
    return Repo(repo.root / folder)


def configured(folder):
    return {name for name, editor in EDITORS.items() if entry_in(folder.root, editor)}


@pytest.fixture
def checkout(shop):
    shop.commit()
    return shop


def test_a_copy_holds_only_our_entry_and_goes_with_its_worktree(checkout, tmp_path):
    checkout.write(".mcp.json", '{"mcpServers": {"mine": {"command": "secret-server"}}}')
    inside, beside = add_worktree(checkout, "in/side"), add_worktree(checkout, tmp_path / "beside")
    command(checkout.root, "init", "--hooks", "--editor", "gemini", "--editor", "cursor")
    assert configured(beside) == {"claude", "cursor", "gemini"} and configured(inside) == {"cursor", "gemini"}
    assert "secret-server" not in (beside.root / ".mcp.json").read_text()
    assert hook_commands(beside.root / ".gemini/settings.json") and hook_commands(beside.root / ".cursor/hooks.json")
    assert inside.git("status", "--porcelain") == beside.git("status", "--porcelain") == b""
    assert "git add -f .mcp.json" in command(checkout.root, "doctor")

    checkout.git("worktree", "remove", beside.root)
    WorktreeCopies(checkout.root).update()
    assert b".mcp.json" in checkout.git("status", "--porcelain")


def test_a_workspace_below_the_top_gives_its_personal_hooks_too(checkout, tmp_path):
    command(checkout.root, "init", "shop")
    checkout.commit()
    beside = add_worktree(checkout, tmp_path / "beside")
    WorktreeCopies(checkout.root / "shop").update()
    assert hook_commands(beside.root / "shop/.claude/settings.local.json")
    assert beside.git("status", "--porcelain") == b""


def test_a_reset_takes_the_copies_out(checkout, tmp_path):
    beside = add_worktree(checkout, tmp_path / "beside")
    exclude = (checkout.root / ".git/info/exclude").read_text()
    command(checkout.root, "init", "--hooks", "--editor", "codex")
    assert configured(beside) == {"claude", "codex"}
    command(checkout.root, "init", "--reset-config")
    assert beside.git("status", "--porcelain", "--ignored") == b""
    assert (checkout.root / ".git/info/exclude").read_text() == exclude


def test_no_tracked_file_is_changed_and_no_link_followed_and_doctor_says_what_is_lacking(checkout, tmp_path):
    outside = Repo(tmp_path / "outside")
    checkout.write(".mcp.json", "{}")
    checkout.write(".codex/.gitignore", "*.log\n")
    checkout.commit()
    beside = add_worktree(checkout, tmp_path / "beside")
    (beside.root / ".gemini").symlink_to(outside.root)
    command(checkout.root, "init", "--editor", "gemini", "--editor", "codex")
    assert beside.git("status", "--porcelain", "--ignored") == b"?? .gemini\n" and not list(outside.root.iterdir())
    assert "has no current entry for Vectr in .mcp.json, .codex/config.toml" in command(checkout.root, "doctor")


def test_the_main_checkouts_daemon_offers_a_worktree_no_place_in_its_own_code(checkout):
    inside = add_worktree(checkout, "in/side")
    notes = LocalMemory(checkout.root).sync()
    trace = 'Traceback (most recent call last):\n  File "shop/billing.py", line 8, in refund_invoice\nTypeError: bad\n'
    assert "shop/billing.py:8" in notes.injected("user-prompt-submit", "main", prompt=trace)
    assert notes.injected("user-prompt-submit", "side", prompt=trace, cwd=str(inside.root)) == ""


def test_the_worktrees_of_a_bare_repository_get_the_configs_of_the_one_that_is_set_up(checkout, tmp_path):
    checkout.git("clone", "--bare", ".", tmp_path / "bare.git")
    bare = Repo(tmp_path / "bare.git")
    first, second = add_worktree(bare, tmp_path / "first"), add_worktree(bare, tmp_path / "second")
    command(first.root, "init")
    assert configured(second) == {"claude"} and hook_commands(second.root / ".claude/settings.local.json")
    assert second.git("status", "--porcelain") == b""
