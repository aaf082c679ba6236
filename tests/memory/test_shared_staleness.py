"""A shared note is stale in every clone or in none, and `vectr memory check` says which change made it so."""

import json
import os
from pathlib import Path

import pytest
from support.notes import command
from support.processes import eventually
from support.repo import Repo
from vectr.memory.store import waiting_at_most


def change(member, old, new):
    file = member.root / "billing.py"
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


def stale(member):
    return {text: note["stale"] for text, note in member.notes().items() if note["stale"]}


def check(member, *flags, code):
    return json.loads(command(member.root, "memory", "check", "--json", *flags, code=code))


def titles(entries):
    return sorted(each["title"] for each in entries)


def test_staleness_and_its_confirmation_travel_whatever_the_line_ends(ada, tmp_path):
    ada.share("File.", anchors=["billing.py"])
    ada.share("Symbol.", anchors=["billing.py::total"])
    ada.share("See billing.py.")
    ada.by_hand("hand.md", "---\nanchors: [billing.py]\n---\nHand.")
    ada.commit()
    bob = ada.clone(tmp_path / "bob", "-c", "core.autocrlf=true")
    assert b"\r\n" in (bob.root / "billing.py").read_bytes()
    assert len(bob.notes()) == 4 and stale(bob) == {}

    change(bob, "sum(prices)", "max(prices)")
    bob.commit()
    ada.pull(bob)
    late = ada.clone(tmp_path / "late")
    assert len(stale(ada)) == 4 and stale(ada) == stale(bob) == stale(late)

    for note in bob.notes().values():
        bob.api.call("notes/confirm", note_id=note["id"])
    bob.commit()
    ada.pull(bob)
    assert stale(ada) == stale(bob) == {}


def test_a_note_that_is_stale_when_shared_stays_so(ada, tmp_path):
    note_id = ada.api.remember("Old.", anchors=["billing.py"])
    change(ada, "sum", "max")
    ada.api.call("share", note_ids=[note_id])
    ada.commit()
    assert stale(ada.clone(tmp_path / "bob")) == {"Old.": ["billing.py changed"]}


def test_a_hand_written_note_holds_for_the_code_that_it_was_committed_with(ada, tmp_path):
    ada.by_hand("hand.md", "---\nanchors: [billing.py::total]\n---\nHand.")
    assert stale(ada) == {}
    change(ada, "sum", "max")
    ada.git("add", "billing.py")
    assert stale(ada) == {"Hand.": ["billing.py::total changed"]}
    ada.commit()
    assert stale(ada) == stale(ada.clone(tmp_path / "bob")) == {}

    change(ada, "max", "min")
    ada.api.call("pin", note_id=ada.notes()["Hand."]["id"])  # Its file changes, which confirms nothing.
    ada.commit()
    assert stale(ada.clone(tmp_path / "cy")) == {"Hand.": ["billing.py::total changed"]}


def test_a_note_that_is_corrected_by_hand_with_its_code_is_not_stale(ada, tmp_path):
    _, file = ada.share("It sums. See billing.py.", anchors=["billing.py::total"])
    ada.commit()
    ada.git("switch", "-c", "topic")
    change(ada, "sum", "max")
    file.write_text(file.read_text().replace("sums. See", "sums.\nSee"))  # As a formatter would.
    assert titles(check(ada, "--base", "main", code=1)["stale"]) == ["It sums."]
    file.write_text(file.read_text().replace("It sums", "It takes the largest"))
    assert check(ada, "--base", "main", code=0)["checked"] == 1
    ada.commit()
    assert stale(ada) == stale(ada.clone(tmp_path / "bob")) == {}
    change(ada, "max", "min")
    ada.commit()
    assert titles(check(ada, "--base", "main", code=1)["stale"]) == ["It takes the largest."]


def test_a_renamed_file_is_followed_in_another_clone(ada, tmp_path):
    ada.share("Trap.", kind="gotcha", anchors=["billing.py::total"])
    ada.commit()
    ada.git("mv", "billing.py", "invoices.py")
    ada.commit()
    bob = ada.clone(tmp_path / "bob")
    assert bob.api.reading("invoices.py") == [bob.notes()["Trap."]["id"]] and stale(bob) == {}


def test_check_blames_a_change_only_for_what_it_made_stale(ada, tmp_path):
    ada.share("Total.", anchors=["billing.py::total"])
    ada.share("Refund.", anchors=["billing.py::refund"])
    ada.by_hand("hand.md", "---\nanchors: [billing.py::total]\n---\nHand.")
    wrong, _ = ada.share("Wrong.", anchors=["billing.py"])
    ada.api.call("revoke", note_id=wrong, reason="It is.")
    ada.api.remember("Private.", anchors=["billing.py"])
    ada.commit()
    assert "Checked 3 shared notes: none stale." in command(ada.root, "memory", "check")
    change(ada, "-amount", "amount")
    ada.commit()

    ci = ada.clone(tmp_path / "ci")
    stores = sorted(Path(os.environ["VECTR_DB_DIR"]).rglob("memory.sqlite"))
    ci.git("switch", "-c", "topic")
    assert titles(check(ci, code=1)["stale"]) == ["Refund."]
    assert titles(check(ci, "--base", "main", code=0)["stale_before"]) == ["Refund."]
    change(ci, "sum", "max")
    for _ in ("uncommitted", "committed"):
        found = check(ci, "--base", "origin/main", code=1)
        assert (titles(found["stale"]), titles(found["stale_before"])) == (["Hand.", "Total."], ["Refund."])
        ci.commit()
    printed = command(ci.root, "memory", "check", "--base", "main", code=1)
    assert ".vectr/notes/hand.md is stale: Hand.\n  billing.py::total changed\n" in printed
    assert sorted(Path(os.environ["VECTR_DB_DIR"]).rglob("memory.sqlite")) == stores


def test_check_counts_a_deleted_file_and_a_note_that_comes_stale(ada):
    ada.write("tax.py", "RATE = 0.2\n")
    ada.share("Tax.", anchors=["tax.py"])
    ada.commit()
    ada.git("switch", "-c", "topic")
    (ada.root / "tax.py").unlink()
    change(ada, "sum", "max")
    ada.share("New.", anchors=["billing.py"])
    change(ada, "max", "min")
    assert titles(check(ada, "--base", "main", code=1)["stale"]) == ["New.", "Tax."]


def test_check_does_not_blame_a_branch_for_what_its_base_did_since(ada):
    ada.share("Total.", anchors=["billing.py"])
    ada.commit()
    ada.git("branch", "topic")
    change(ada, "sum", "max")
    ada.commit()
    ada.git("switch", "topic")
    assert check(ada, "--base", "main", code=0)["checked"] == 1


@pytest.mark.parametrize("base", ["nowhere", "--output=x", ""])
def test_a_check_that_cannot_be_made_has_its_own_exit_code(ada, base):
    assert "Git knows no commit" in command(ada.root, "memory", "check", f"--base={base}", code=2)


def anchors_of(member, text):
    with member.api.service.notes().reading() as transaction:
        return [anchor.name for anchor in transaction.with_text(text)[0].anchors]


def test_a_hand_written_anchor_may_be_a_bare_symbol_that_was_unique_when_it_was_committed(ada, tmp_path):
    ada.write("a.py", "def twice():\n    pass\n")
    ada.write("b.py", "def twice():\n    pass\n")
    ada.by_hand("bare.md", "---\nanchors: total(), a.py\n---\nBare.")
    ada.by_hand("twice.md", "---\nanchors: twice\n---\nTwice.")
    assert anchors_of(ada, "Bare.") == ["billing.py::total", "a.py"]
    assert "twice is ambiguous. Name one of: a.py::twice, b.py::twice" in ada.warnings()
    ada.commit()
    ada.write("other.py", "def total():\n    pass\n")
    change(ada, "sum", "max")
    ada.commit()
    assert stale(ada)["Bare."] == stale(ada.clone(tmp_path / "bob"))["Bare."] == ["billing.py::total changed"]


def test_a_hand_written_anchor_may_lie_behind_a_link_or_in_a_submodule(ada, tmp_path):
    library = Repo(ada.root / "library")
    library.write("helper.py", "x = 1\n")
    library.commit()
    ada.write("src/cart.py", "y = 1\n")
    (ada.root / "code").symlink_to("src")
    ada.by_hand("far.md", "---\nanchors: [code/cart.py, library/helper.py]\n---\nFar.")
    ada.commit()
    assert stale(ada) == {}
    ada.write("src/cart.py", "y = 2\n")
    assert stale(ada) == {"Far.": ["src/cart.py changed"]}


def test_a_caller_in_a_hurry_gets_the_directives_and_the_rest_is_read_behind_it(ada):
    for number in range(60):
        ada.by_hand(f"{number}.md", f"---\nanchors: billing.py\n---\nNote {number}.")
    ada.by_hand("rule.md", "---\nkind: directive\n---\nTest billing.py first.")
    ada.commit()
    notes = ada.api.service.notes()

    def loaded():
        with waiting_at_most(0.5), notes.reading() as transaction:
            return [note.content for note in transaction.find()]

    first = loaded()
    assert "Test billing.py first." in first
    assert len(first) < 10
    eventually(lambda: len(loaded()) == 61)
    assert stale(ada) == {}
    assert "still being read" not in ada.warnings()


def test_a_tiny_file_is_followed_through_a_rename_whatever_the_line_ends(ada, tmp_path):
    ada.write("conf.yml", "a: 1\n")
    ada.share("Tiny.", kind="gotcha", anchors=["conf.yml"])
    ada.commit()
    bob = ada.clone(tmp_path / "bob", "-c", "core.autocrlf=true")
    (bob.root / "etc").mkdir()
    bob.git("mv", "conf.yml", "etc")
    assert stale(bob) == {}
    assert bob.api.reading("etc/conf.yml") == [bob.notes()["Tiny."]["id"]]
