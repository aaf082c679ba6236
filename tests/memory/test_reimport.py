"""Importing a person's Markdown file again after it was edited."""

import random

import pytest
from support.notes import command

TABS = "# Style\n\nALWAYS indent with tabs.\n\n"
SPACES = "# Style\n\nNEVER use anything but four spaces.\n\n"
DEPLOY = "# Deploy\n\nReleases go out on Tuesdays.\n\n"
TESTS = "# Tests\n\nThe slow suite needs a database.\n\n"


@pytest.fixture
def load(notes, repo):
    def write_and_import(text, *options, path="CLAUDE.md"):
        repo.write(path, text)
        return command(repo.root, "memory", "import", "--path", path, *options)

    return write_and_import


def active(notes):
    return sorted(note.content for note in notes.stored().values() if note.state == "active")


def bodies(*sections):
    return sorted(section.split("\n")[2] for section in sections)


def as_an_earlier_release_left_them(notes):
    """Release dea87f9 wrote the same notes, but with no file in their history."""
    with notes.service.notes().writing() as transaction:
        for note in transaction.find():
            note.history = note.history[:1]
            note.state, note.superseded_by = "active", None
            transaction.save(note)


def test_an_edited_section_replaces_its_note_and_keeps_what_was_set_on_it(notes, load):
    load(TABS + DEPLOY)
    notes.call("pin", note_id=1)
    notes.http.post("/v1/notes/edit", json={"note_id": 1, "priority": "high"})
    assert "Would retire #1" in load(SPACES + DEPLOY, "--dry-run")
    assert active(notes) == bodies(TABS, DEPLOY)
    assert "Retired #1, since #3 replaces it" in load(SPACES + DEPLOY)
    assert notes.arriving("session-start") == [3]
    assert (notes.stored()[1].superseded_by, notes.stored()[3].pinned, notes.stored()[3].priority) == (3, True, "high")

    assert "Restored #1" in load(TABS + DEPLOY)
    assert (notes.arriving("session-start", "later"), notes.stored()[3].superseded_by) == ([1], 1)
    before = notes.stored()
    assert load(TABS + DEPLOY) == "Imported 0 notes; 2 already here.\n"
    assert notes.stored() == before


def test_headings_may_be_renamed_repeated_and_reordered(notes, load):
    unit = "# Tests\n\nUnit tests run with pytest in the api folder.\n\n"
    load(TABS + unit + TESTS + DEPLOY)
    renamed_and_edited = DEPLOY.replace("Deploy", "Shipping").replace("Tuesdays", "Mondays")
    load(
        renamed_and_edited + TESTS.replace("slow", "full") + TABS.replace("Style", "Form") + unit.replace("api", "web")
    )
    stored = notes.stored()
    assert [stored[number].superseded_by for number in (1, 2, 3, 4)] == [None, 7, 6, 5]
    assert (stored[1].state, stored[1].title) == ("active", "Form")


def test_a_deleted_section_is_retired_until_the_person_wants_it_back(notes, load):
    load(TABS + DEPLOY)
    assert "Retired #2, since CLAUDE.md no longer has it" in load(TABS)
    assert "Tuesdays" in notes.shown(2)
    notes.call("reinstate", note_id=2)
    load(TABS)
    assert active(notes) == bodies(TABS, DEPLOY)


def test_a_section_that_cannot_be_imported_keeps_its_note(notes, load):
    load(TABS)
    assert "looks like a secret" in load(f"{TABS}Use AKIA" + "IOSFODNN7EXAMPLE\n")
    assert active(notes) == bodies(TABS)


def test_what_the_person_decided_stands(notes, load):
    load(TABS + DEPLOY + TESTS)
    notes.http.post("/v1/notes/edit", json={"note_id": 1, "content": "Tabs, but not in YAML."})
    notes.call("revoke", note_id=2, reason="We release daily")
    for step in ("agent", "human"):
        notes.call("promote", note_id=3, to=step)
    mine = ["Tabs, but not in YAML.", *bodies(TESTS)]
    assert "Imported 0 notes" in load(TABS + DEPLOY + TESTS)

    said = load(SPACES + DEPLOY.replace("Tuesdays", "Mondays"))
    assert "note #4 has the heading of a new section, but stays, since it is your own" in said
    assert "note #3 is no longer in it, but stays" in said
    assert "note #2 was revoked" in said
    assert active(notes) == sorted([*mine, *bodies(SPACES), "Releases go out on Mondays."])
    load(TABS + DEPLOY + TESTS)
    assert active(notes) == mine


def test_a_file_retires_no_note_that_is_not_its_own(notes, load, repo, tmp_path):
    load(TABS, path="web/CLAUDE.md")
    (tmp_path / "CLAUDE.md").write_text(DEPLOY)
    command(repo.root, "memory", "import", "--path", tmp_path / "CLAUDE.md")
    notes.remember("The slow suite needs a database.")
    notes.remember(
        "Indent with tabs.", title="Style", agent="import", tags=["imported", "src:CLAUDE.md", "src-lines:1-3"]
    )
    before = active(notes)
    load(SPACES + TESTS + DEPLOY.replace("Tuesdays", "Mondays"))
    load("")
    assert active(notes) == before


def test_a_shared_note_is_left_as_it_is(notes, load, repo):
    repo.commit()
    load(TABS)
    command(repo.root, "share", "1")
    repo.commit()
    assert "Imported 0 notes" in load(TABS)
    load(SPACES)
    assert repo.git("status", "--porcelain") == b" M CLAUDE.md\n"


def test_the_active_notes_are_always_the_sections_of_the_files(notes, load):
    chance = random.Random(17)
    pool = [TABS, SPACES, DEPLOY, TESTS, TESTS.replace("slow", "full"), TABS.replace("Style", "Form")]
    files = {}
    for _ in range(25):
        path = chance.choice(["CLAUDE.md", "AGENTS.md", "web/CLAUDE.md"])
        files[path] = chance.sample(pool, chance.randint(0, 3))
        load("".join(files[path]), path=path)
        assert active(notes) == sorted({body for sections in files.values() for body in bodies(*sections)})


@pytest.mark.parametrize("is_committed", [False, True])
def test_notes_of_an_earlier_release_are_replaced_too(notes, load, repo, is_committed):
    load(TABS + DEPLOY)
    if is_committed:
        repo.commit()
    load(TABS.replace("tabs", "wide tabs") + DEPLOY)
    load(TABS.replace("tabs", "tabs here"), path="web/CLAUDE.md")
    as_an_earlier_release_left_them(notes)
    load(SPACES + DEPLOY)
    assert active(notes) == sorted([*bodies(SPACES, DEPLOY), "ALWAYS indent with tabs here."])


@pytest.mark.parametrize("other", ["AGENTS.md", "web/CLAUDE.md"])
def test_having_had_the_text_of_another_files_note_gives_no_right_to_it(notes, load, other):
    load(TABS, path=other)
    as_an_earlier_release_left_them(notes)
    load(TABS)
    load(SPACES)
    assert active(notes) == bodies(TABS, SPACES)


def test_an_earlier_releases_note_from_a_file_elsewhere_stays(notes, load, repo, tmp_path):
    (tmp_path / "CLAUDE.md").write_text(TABS + TESTS)
    command(repo.root, "memory", "import", "--path", tmp_path / "CLAUDE.md")
    load(DEPLOY)
    repo.commit()
    as_an_earlier_release_left_them(notes)
    assert "note #1 has the heading of a new section, but stays, since it may be another file's" in load(SPACES)
    assert active(notes) == bodies(TABS, TESTS, SPACES)


@pytest.mark.parametrize(
    ("section", "path"),
    [
        ("# Money\n\nAmounts in `src/billing.py` are cents.\n", "src/billing.py"),
        ("# Money\n\nNEVER round in billing.py: amounts are cents.\n", "src/billing.py"),
        ("## billing.py\n\nAmounts are cents.\n", "src/billing.py"),
        ("# Money\n\nThe Makefile prints amounts in cents.\n", "Makefile"),
        ("# Money\n\nRun `bin/report` for the cents.\n", "bin/report"),
    ],
)
def test_a_section_arrives_whole_with_the_file_that_it_names(notes, load, repo, section, path):
    repo.write(path, "content\n")
    repo.write("src/other.py", "x = 1\n")
    load(section + DEPLOY)
    assert notes.reading("src/other.py") == []
    arrived = notes.injected("pre-tool-use", tool_name="Read", tool_input={"file_path": str(repo.root / path)})
    assert section.split("\n")[2] in arrived
    assert "Tuesdays" not in arrived
    assert notes.arriving("session-start", "later") == ([1] if "NEVER" in section else [])


def test_a_section_with_a_merge_conflict_keeps_its_note(notes, load):
    load(TABS)
    conflict = "<<<<<<< HEAD\nALWAYS indent with tabs.\n=======\nNEVER use tabs.\n>>>>>>> spaces\n"
    assert "unresolved merge conflict" in load(f"# Style\n\n{conflict}")
    assert active(notes) == bodies(TABS)
    assert "Imported 1 note" in load(f"{TABS}# Conflicts\n\nThey look like this:\n```\n{conflict}```\n")


def test_a_file_that_is_named_with_an_at_sign_brings_its_section(notes, repo, load):
    repo.write("src/cart.py", "x = 1\n")
    repo.write("example.py", "x = 2\n")
    load("# Cart\n\nPrices are kept in @src/cart.py; ask ada@example.py about them.\n")
    assert (notes.reading("example.py"), notes.reading("src/cart.py")) == ([], [1])
