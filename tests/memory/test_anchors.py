"""Anchors going stale and following their code, and the other things that tie memory to a checkout."""

import shutil

import pytest
from support.notes import LocalMemory, ids_in
from support.repo import Repo

TOTAL = """\
def total(lines):
    "Sum in integer cents."
    amounts = [line.cents for line in lines]
    return sum(amounts)
"""
TAX = "def tax(amount):\n    rate = current_rate()\n    return amount * rate // 100\n"
BILLING = f"{TOTAL}\n\n{TAX}"


@pytest.fixture
def notes(repo, isolated, parser_in_process):
    repo.write("src/billing.py", BILLING)
    repo.write("src/other.py", "VALUE = 1\n")
    repo.commit()
    return LocalMemory(repo.root)


def test_a_file_anchor_goes_stale_by_content_and_anchoring_again_confirms(notes, repo):
    note = notes.remember("Cents only", anchors=["src/billing.py"])
    repo.write("src/billing.py", BILLING)
    assert notes.staleness(note) == ""
    repo.write("src/billing.py", BILLING + "# more\n")
    assert notes.staleness(note) == "src/billing.py changed"
    assert "still holds" in notes.tool("anchor", note_id=note, anchors="src/billing.py")
    assert notes.staleness(note) == ""
    assert "checked by agent" in notes.shown(note)
    (repo.root / "src/billing.py").unlink()
    assert notes.staleness(note) == "src/billing.py was deleted"
    assert "stays stale" in notes.tool("anchor", note_id=note, anchors="src/billing.py")


@pytest.mark.parametrize(
    ("billing", "other", "finding"),
    [
        (f"import os\n\n{TAX.replace('100', '1000')}\n{TOTAL}".replace("\n", "\r\n"), "", ""),
        (BILLING.replace("sum(", "max("), "", "src/billing.py::total changed"),
        (TAX, "def total():\n    return 'another thing'\n", "src/billing.py::total was deleted"),
        (TAX, TOTAL, "src/billing.py::total moved to src/other.py"),
    ],
)
def test_a_symbol_anchor_follows_only_that_symbol(notes, repo, billing, other, finding):
    note = notes.sync().remember("Cents only", anchors=["src/billing.py::total"])
    repo.write("src/billing.py", billing.encode())
    repo.write("src/other.py", other)
    assert notes.sync().staleness(note) == finding


def test_symbols_are_read_with_no_index_and_a_move_can_be_confirmed(notes, repo):
    note = notes.remember("Cents only", anchors=["src/billing.py::total"])
    repo.write("src/billing.py", TAX)
    repo.write("src/sums.py", TOTAL)
    repo.commit()
    assert notes.staleness(note) == "src/billing.py::total moved to src/sums.py"
    notes.call("anchor", note_id=note, anchors=["src/sums.py::total"])
    assert [anchor.name for anchor in notes.stored()[note].anchors] == ["src/sums.py::total"]
    assert notes.staleness(note) == ""


def test_an_ambiguous_symbol_is_refused(notes, repo):
    repo.write("a.py", "class A:\n    def run(self): ...\nclass B:\n    def run(self): ...\n")
    assert "A.run, B.run" in notes.sync().refused("remember", content="x", anchors=["a.py::run"])
    assert notes.staleness(notes.remember("x", anchors=["a.py::B.run"])) == ""


@pytest.mark.parametrize("anchor", ["src/missing.py", "src/billing.py::missing"])
def test_what_does_not_exist_is_said_at_once_and_is_never_current(notes, repo, anchor):
    assert "Warning: src/" in notes.tool("remember", content="x", anchors=[anchor])
    repo.write("src/missing.py", "x = 1\n")
    assert notes.staleness(1) == f"{anchor} did not exist when anchored"


@pytest.mark.parametrize("how", ["moved", "staged", "committed", "no git"])
def test_anchors_follow_a_renamed_file(notes, repo, how):
    if how == "no git":
        shutil.rmtree(repo.root / ".git")
        notes = LocalMemory(repo.root)
    whole = notes.remember("Cents only", kind="gotcha", anchors=["src/billing.py"])
    part = notes.sync().remember("Sums", anchors=["src/billing.py::total"])
    (repo.root / "src").rename(repo.root / "lib")
    (repo.root / "lib/billing.py").rename(repo.root / "lib/money.py")
    if how == "staged":
        repo.git("add", "-A")
    elif how == "committed":
        repo.commit()
    assert notes.staleness(whole) == notes.staleness(part) == ""
    repo.write("lib/money.py", BILLING + "# edited\n")
    assert notes.sync().staleness(whole) == "lib/money.py (renamed from src/billing.py) changed"
    assert notes.staleness(part) == ""
    assert notes.reading("lib/money.py") == [whole]
    assert ids_in(notes.tool("locate", name="total")) == [whole, part]
    assert notes.call("unanchor", note_id=whole, anchors=["lib/money.py"])["removed"] == ["lib/money.py"]


def test_a_path_in_the_text_and_a_triggers_signature_make_a_note_stale(notes, repo):
    mention = notes.remember("See src/other.py for the value")
    signature = notes.sync().remember("Pass lines", triggers=[{"symbol": "total"}])
    repo.write("src/billing.py", BILLING.replace("sum(", "max("))
    assert notes.sync().staleness(signature) == notes.staleness(mention) == ""
    repo.write("src/billing.py", BILLING.replace("(lines):", "(lines, currency):"))
    repo.write("src/other.py", "VALUE = 2\n")
    assert notes.sync().staleness(signature) == "the signature of src/billing.py::total changed"
    assert notes.staleness(mention) == "src/other.py changed"


def test_code_comes_with_the_notes_that_are_anchored_to_it(notes):
    on_total = notes.sync().remember("About total", anchors=["src/billing.py::total"])
    on_folder = notes.remember("About src", anchors=["src"], priority="low")
    assert ids_in(notes.tool("locate", name="tax")) == [on_folder]
    for tool, arguments in {
        "search": {"query": "integer cents"},
        "locate": {"name": "total"},
        "fetch": {"ids": ["src/billing.py:2-3"]},
        "impact": {"name": "total"},
    }.items():
        assert ids_in(notes.tool(tool, **arguments).partition("Notes on this code")[2]) == [on_total, on_folder]


def test_worktrees_and_subfolders_share_notes_and_judge_staleness_separately(notes, repo, tmp_path):
    note = LocalMemory(repo.root / "src").remember("Cents only", anchors=["billing.py"])
    repo.git("worktree", "add", "-b", "side", str(tmp_path / "side"))
    Repo(tmp_path / "side").write("src/billing.py", TAX)
    side = LocalMemory(tmp_path / "side")
    assert (notes.staleness(note), side.staleness(note)) == ("", "src/billing.py changed")
    side.call("anchor", note_id=note, anchors=["src/billing.py"])
    assert notes.staleness(note) == side.staleness(note) == ""


def test_moving_or_cloning_again_keeps_the_memory_and_another_repository_gets_none(notes, repo, tmp_path):
    notes.remember("Kept")
    repo.git("clone", ".", str(tmp_path / "origin"))
    moved = repo.root.rename(tmp_path / "moved")
    assert LocalMemory(moved).recalled() == [1]
    assert LocalMemory(tmp_path / "origin").recalled() == []

    shutil.rmtree(moved)
    stranger = Repo(moved)
    stranger.write("x.txt", "another project")
    stranger.commit()
    assert LocalMemory(moved).recalled() == []

    shutil.rmtree(moved)
    Repo(tmp_path / "origin").git("clone", ".", str(moved))
    assert LocalMemory(moved).status()["notes_count"] == 1


def test_a_folder_keeps_its_notes_through_git_init(repo):
    LocalMemory(repo.root).remember("Kept")
    repo.commit()
    assert LocalMemory(repo.root).recalled() == [1]


def test_the_saved_map_outlives_the_index_and_warns_of_drift(notes, repo):
    assert notes.sync().tool("map_save", summary="Billing lives in src/billing.py.") == "Passport saved (32 chars)."
    assert "Billing lives" in notes.tool("map_save", summary="Something else")
    shutil.rmtree(notes.index.path)
    repo.write("src/other.py", "VALUE = 2\n")
    notes = LocalMemory(repo.root).sync()
    assert "Billing lives" in notes.tool("map")
    assert "Warning" not in notes.tool("map")
    (repo.root / "src").rename(repo.root / "lib")
    assert "may be stale: src/, src/billing.py no longer there" in notes.sync().tool("map")


def test_calls_seen_at_run_time_join_trace_and_impact(notes, repo):
    repo.write("jobs.py", "def dispatch(name):\n    return HANDLERS[name]()\n")
    events = [
        {"caller": "dispatch", "callee": "tax", "caller_line": "2"},
        {"caller": "cron", "callee": "tax"},
        {"caller": "x"},
    ]
    said = notes.sync().tool("ingest_traces", events=events)
    assert said.startswith("Ingested 2 dynamic call edges.\nSkipped 1")
    assert said.endswith(": cron")
    shutil.rmtree(notes.index.path)
    notes = LocalMemory(repo.root).sync()
    assert "dispatch  in jobs.py:2  (dynamic)" in notes.tool("trace", name="tax")
    assert "cron  (dynamic)" in notes.tool("trace", name="tax")
    assert "tax  in src/billing.py:7  at line 2  (dynamic)" in notes.tool("trace", name="dispatch")
    assert [(each["place"]["name"], each["dynamic"]) for each in notes.call("impact", name="tax")["callers"]] == [
        ("dispatch", True)
    ]
