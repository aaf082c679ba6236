"""Anchoring to a symbol by its bare name, and following it through a rename."""

import shutil

import pytest
from support.notes import LocalMemory, command, ids_in
from vectr.memory.anchors import lookup

TOTAL = """\
def total(lines):
    amounts = [line.cents for line in lines]
    amounts.append(shipping_for(lines))
    log.debug("summing %s", amounts)
    return sum(amounts)
"""
CART = """\
class Cart:
    def add(self, line):
        self.lines.append(line)
        return Cart.checked(self)

    def clear(self):
        pass
"""
# Enough lines that a fingerprint's sample does not hold them all.
FILLER = "".join(f"SETTING_{number} = {number}\n" for number in range(200))
BILLING = f"{FILLER}\n{TOTAL}\n{CART}"
GRAND_TOTAL = TOTAL.replace("total", "grand_total")


@pytest.fixture
def notes(repo, isolated, parser_in_process):
    repo.write("billing.py", BILLING)
    repo.write("other.py", "from billing import total\n")
    repo.write("README.md", "# total\n\nIt sums.\n")
    repo.commit()
    return LocalMemory(repo.root)


def anchors_of(notes, note_id):
    return [anchor.name for anchor in notes.stored()[note_id].declared_anchors]


# Bare symbols


@pytest.mark.parametrize(
    ("typed", "anchor"),
    [
        ("total", "billing.py::total"),
        ("`total()`", "billing.py::total"),
        ("billing.total", "billing.py::total"),
        ("add", "billing.py::Cart.add"),
        ("Cart.add", "billing.py::Cart.add"),
        ("Cart::add", "billing.py::Cart.add"),
        ("Cart", "billing.py::Cart"),
    ],
)
def test_a_unique_name_is_an_anchor_with_no_index(notes, repo, typed, anchor):
    assert f"Anchored to {anchor}" in command(repo.root, "remember", "Cents only", "--anchor", typed)
    assert anchors_of(notes, 1) == [anchor]
    assert notes.staleness(1) == ""


def test_a_name_is_ambiguous_even_if_the_index_has_seen_only_one(notes, repo):
    note = notes.sync().remember("Cents only", anchors=["total"])
    repo.write("web/order.ts", "export class Order {\n  total() { return 1; }\n}\n")
    refusal = notes.refused("remember", content="x", anchors=["total"])
    assert "total is ambiguous. Name one of: billing.py::total, web/order.ts::Order.total." in refusal
    assert list(notes.stored()) == [note]
    # For a note that has it, the name means its own.
    assert notes.call("unanchor", note_id=note, anchors=["total"])["removed"] == ["billing.py::total"]
    assert notes.call("anchor", note_id=note, anchors=["Order.total"])["attached"] == ["web/order.ts::Order.total"]


def test_a_file_wins_and_what_is_neither_is_said_to_be_missing(notes, repo):
    repo.write("total", "#!/bin/sh\n")
    assert anchors_of(notes, notes.remember("A script", anchors=["total"])) == ["total"]
    assert anchors_of(notes, notes.remember("Not yet", anchors=["notes.add"])) == ["notes.add"]
    assert "totals does not exist as a file or a symbol" in notes.tool("remember", content="x", anchors=["totals"])


def test_a_search_that_was_cut_short_guesses_nothing(notes, monkeypatch):
    monkeypatch.setattr(lookup, "_SECONDS", -1)
    assert "Cannot tell whether total is unique" in notes.refused("remember", content="x", anchors=["total"])


# Renames


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize(
    ("symbol", "billing", "other", "finding"),
    [
        ("total", BILLING.replace("total", "grand_total"), "", "was renamed to billing.py::grand_total"),
        ("total", f"{GRAND_TOTAL}\n{CART}", "", "was renamed to billing.py::grand_total"),
        ("total", GRAND_TOTAL.replace("sum(", "max("), "", "was renamed to billing.py::grand_total and changed"),
        ("total", FILLER + CART, GRAND_TOTAL, "was renamed to other.py::grand_total"),
        ("total", FILLER + CART, TOTAL.replace("sum(", "max("), "moved to other.py and changed"),
        ("Cart.add", CART.replace("Cart", "Basket"), "", "was renamed to billing.py::Basket.add"),
        ("Cart.clear", BILLING.replace("Cart", "Basket"), "", "was renamed to billing.py::Basket.clear"),
        ("Cart", FILLER + TOTAL, CART.replace("Cart", "Basket"), "was renamed to other.py::Basket"),
        # In doubt: two copies, a rewrite, code that took it in, and a stub like any other.
        ("total", GRAND_TOTAL + TOTAL.replace("total", "subtotal"), "", "was deleted"),
        ("total", "def grand_total(lines):\n    prices = list(lines)\n    return sum(amounts)\n", "", "was deleted"),
        ("total", GRAND_TOTAL + "".join(f"    step_{n}(lines)\n" for n in range(9)), "", "was deleted"),
        ("Cart.clear", CART.replace("clear", "close"), "", "was deleted"),
    ],
    ids=lambda value: value[-24:].strip(),
)
def test_a_symbol_is_followed_only_when_that_is_sure(notes, repo, symbol, billing, other, finding, is_committed):
    note = notes.remember("Cents only", anchors=[f"billing.py::{symbol}"])
    repo.write("billing.py", billing)
    repo.write("other.py", other)
    if is_committed:
        repo.commit()
    assert notes.staleness(note) == f"billing.py::{symbol} {finding}"


@pytest.mark.parametrize(
    ("path", "twin", "has_git"),
    [
        ("billing.py", GRAND_TOTAL, True),
        ("billing.py", GRAND_TOTAL, False),
        ("other.py", GRAND_TOTAL, True),
        ("other.py", GRAND_TOTAL, False),
        ("other.py", TOTAL, True),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_twin_that_was_there_all_along_is_no_rename(notes, repo, path, twin, has_git):
    repo.write(path, (repo.root / path).read_text() + twin)
    repo.commit()
    if not has_git:
        shutil.rmtree(repo.root / ".git")
        notes = LocalMemory(repo.root)
    note = notes.remember("Cents only", anchors=["billing.py::total"])
    repo.write("billing.py", (repo.root / "billing.py").read_text().replace(TOTAL, ""))
    assert notes.staleness(note) == "billing.py::total was deleted"


def test_a_rename_is_followed_in_code_that_was_never_committed(notes, repo):
    repo.write("new.py", TOTAL)
    note = notes.remember("Cents only", anchors=["new.py::total"])
    repo.write("new.py", f"import log\n\n{GRAND_TOTAL}")
    assert notes.staleness(note) == "new.py::total was renamed to new.py::grand_total"


@pytest.mark.parametrize("is_shared", [False, True])
def test_the_note_arrives_at_the_new_place_and_can_be_confirmed_there(notes, repo, is_shared):
    note = notes.remember("Cents only", kind="gotcha", anchors=["total"], share=is_shared)
    repo.commit()
    repo.write("billing.py", FILLER + CART)
    repo.write("sums.py", GRAND_TOTAL)
    repo.commit()
    arrived = notes.injected("pre-tool-use", tool_name="Read", tool_input={"file_path": str(repo.root / "sums.py")})
    assert "billing.py::total was renamed to sums.py::grand_total" in arrived
    assert ids_in(notes.sync().tool("locate", name="grand_total")) == [note]
    assert ids_in(notes.tool("locate", name="Cart")) == []
    assert "By commit" in notes.shown(note)
    assert "-def total(lines):\n+def grand_total(lines):" in notes.shown(note)
    checked = command(repo.root, "memory", "check", "--base", "HEAD~1", code=int(is_shared))
    assert ("was renamed to sums.py::grand_total" in checked) == is_shared
    assert repo.git("status", "--porcelain") == b""

    assert "still holds" in notes.tool("anchor", note_id=note, anchors=["grand_total"])
    assert anchors_of(notes, note) == ["sums.py::grand_total"]
    assert notes.staleness(note) == ""
