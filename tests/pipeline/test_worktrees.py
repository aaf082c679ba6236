"""A linked worktree is never indexed as part of another workspace."""

import shutil

import pytest
from support.local import LocalIndex
from support.notes import command
from support.repo import Repo, function


@pytest.fixture
def checkout(repo):
    repo.write("billing.py", function("refund_invoice"))
    repo.commit()
    return repo


@pytest.mark.parametrize("place", [".claude/worktrees/w1", "side", "a b/c"])
def test_a_worktree_inside_the_checkout_is_left_out(checkout, local, place):
    checkout.git("worktree", "add", "-b", "side", place)
    assert local.sync().holding("refund_invoice") == ["billing.py"]
    assert local.status()["skipped"] == {"linked_worktree": 1}
    assert "linked worktree" in command(checkout.root, "why", f"{place}/billing.py", code=1)
    assert LocalIndex(checkout.root / place).sync().holding("refund_invoice") == ["billing.py"]


def test_so_is_one_in_a_plain_folder_whose_repository_is_gone(checkout, tmp_path):
    plain = Repo(tmp_path / "plain")
    plain.write("own.py", function("refund_invoice"))
    checkout.git("worktree", "add", plain.root / "side")
    shutil.rmtree(checkout.root)
    assert LocalIndex(plain.root).sync().holding("refund_invoice") == ["own.py"]


def test_a_submodule_in_a_folder_named_worktrees_is_indexed(checkout, local, tmp_path):
    library = Repo(tmp_path / "library")
    library.write("tax.py", function("add_tax"))
    library.commit()
    checkout.git("submodule", "add", library.root, "worktrees/library")
    assert local.sync().holding("add_tax") == ["worktrees/library/tax.py"]
