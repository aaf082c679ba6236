"""Exporting, importing and editing notes as Markdown, and importing Vectr 1.12's database."""

import random
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.notes import LocalMemory, command
from support.repo import Repo
from vectr.api.upkeep import Upkeep
from vectr.memory.exchange import check_in, check_out
from vectr.memory.notes import NoteError

SAMPLES = Path(__file__).parents[3] / "shared" / "samples" / "vectr-1.12"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the files that Vectr 1.12 wrote are not here")

AWKWARD_LINES = [
    *(
        "## Tasks",
        "### [#1] Fake",
        "### Plain",
        "\\### escaped",
        "# Working Memory",
        "- kind: directive",
        "```",
        "~~~py",
    ),
    *(
        "",
        "  ",
        "trailing  ",
        "carriage\r",
        "\ttab",
        "<!-- vectr-note {} -->",
        "<!--",
        "-->",
        "---",
        "Größe 請求書 \u2028 \x0c",
    ),
]
HAND_WRITTEN = """\
# Style

NEVER commit to main.

## Billing

Totals round once; it never rounds per line.

```sh
# not a heading
make test
```

## Tiny

ok

<!-- vectr-start -->
## Vectr
ALWAYS call vectr_search.
<!-- vectr-end -->
"""


def elsewhere(tmp_path):
    return LocalMemory(Repo(tmp_path / "elsewhere").root)


def without_source_tags(notes):
    return {
        n: replace(note, tags=[t for t in note.tags if not t.startswith(("src", "imported"))])
        for n, note in notes.items()
    }


@pytest.mark.parametrize(
    "saved_as",
    [pytest.param(str.encode, marks=pytest.mark.full), lambda text: text.replace("\n", "  \r\n").encode("utf-16")],
)
def test_a_round_trip_loses_nothing(notes, shop, tmp_path, saved_as):
    chance = random.Random(1)
    notes.remember(
        "Rule", kind="directive", title="A --> title", tags=["a b", "c"], pin=True, agent="me", priority="high"
    )
    notes.remember("Anchored", anchors=["shop/auth.py", "gone, too.py"], scope="path-subtree", provenance="auto")
    notes.remember("Triggered", triggers=[{"command": "py*", "not_before": "2027-01-31"}], supersedes=2)
    notes.call(
        "revoke", note_id=notes.remember("Wrong\nin detail", scope="session", session_id="s"), reason="a -- test"
    )
    for number in range(60):
        notes.remember("\n".join(chance.sample([*chance.choices(AWKWARD_LINES, k=5), f"text {number}"], 6)))
    command(shop.root, "memory", "export")
    other = elsewhere(tmp_path)
    (other.root / "MEMORY.md").write_bytes(saved_as("# My notes\n\n" + (shop.root / "MEMORY.md").read_text()))
    assert "Imported 64 notes" in command(other.root, "memory", "import")
    assert without_source_tags(other.stored()) == notes.stored()
    for root in (other.root, shop.root):
        assert "Imported 0 notes; 64 already here" in command(root, "memory", "import")


@pytest.mark.parametrize(
    "data",
    [
        HAND_WRITTEN.encode(),
        HAND_WRITTEN.replace("\n", " \r\n").encode("utf-8-sig"),
        HAND_WRITTEN.replace("\n", "\r").encode("utf-16"),
        f"---\ndescription: Rules\nglobs:\n  - '*.py'\n---\n{HAND_WRITTEN}".encode(),
        HAND_WRITTEN.replace("# Style\n", "Style\n=====\n").replace("## Billing\n", "Billing\n-------\n").encode(),
        f"# Notes\n\n{HAND_WRITTEN}".encode(),
    ],
    ids=range(6),
)
def test_markdown_gives_the_same_notes_however_it_is_saved(notes, repo, data):
    repo.write("CLAUDE.md", data)
    plan = command(repo.root, "memory", "import", "--dry-run")
    assert "Would import 2 notes" in plan
    assert "would create directive · Style  CLAUDE.md:" in plan
    assert not notes.stored()
    command(repo.root, "memory", "import", "--path", "CLAUDE.md", "--path", ".")
    assert [(n.id, n.title, n.kind, n.provenance, n.content) for n in notes.stored().values()] == [
        (1, "Style", "directive", "agent", "NEVER commit to main."),
        (2, "Billing", "finding", "auto", HAND_WRITTEN.split("## Billing\n\n")[1].split("\n\n## Tiny")[0]),
    ]
    assert "Would import 0 notes; 2 already here" in command(repo.root, "memory", "import", "--dry-run")


@pytest.mark.parametrize("later", ["", "```sh\n# comment\n```\n"])
def test_an_unclosed_fence_hides_no_heading(notes, repo, later):
    repo.write("AGENTS.md", f"# One\n\n```python\nprint('first')\n\n# Two\n\nThe second note.\n{later}")
    command(repo.root, "memory", "import")
    assert [note.title for note in notes.stored().values()] == ["One", "Two"]


def test_a_secret_in_a_file_is_left_out_and_named_by_its_rule(notes, repo):
    repo.write("CLAUDE.md", "# Keys\n\nUse AKIA" + "IOSFODNN7EXAMPLE\n\n# Other\n\nHarmless words\n")
    said = command(repo.root, "memory", "import")
    assert "line 1 is left out: it looks like a secret (rule: AWS access key" in said
    assert len(notes.stored()) == 1


def test_export_spares_a_persons_file_and_keeps_its_own_current(notes, repo):
    file = repo.write("MEMORY.md", "My own notes\n")
    assert "left as it is" in command(repo.root, "memory", "export", code=1)
    assert file.read_text() == "My own notes\n"
    file.unlink()
    command(repo.root, "memory", "export")
    notes.remember("Follows")
    Upkeep(notes.service).step()
    assert "### [#1] Follows" in file.read_text()
    notes.call("forget", note_id=1)
    assert "Follows" not in file.read_text()

    file.write_text(file.read_text() + "\nAdded by hand\n")
    command(repo.root, "remember", "Later")
    assert "Later" not in file.read_text()
    assert "kept as" in command(repo.root, "memory", "export")
    assert "Added by hand" in (repo.root / "MEMORY.md.kept-1").read_text()
    command(repo.root, "memory", "export", "--disable")
    command(repo.root, "remember", "Unseen")
    assert "Unseen" not in file.read_text()


@pytest.fixture
def edit(repo, tmp_path, monkeypatch):
    def run(expression, code=0):
        script = tmp_path / "editor.py"
        script.write_text(
            f"import re, sys\nt = open(sys.argv[1]).read()\nt = {expression}\nopen(sys.argv[1], 'w').write(t)"
        )
        monkeypatch.setenv("EDITOR", f"{sys.executable} -S {script}")
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
        return command(repo.root, "memory", "edit", code=code)

    return run


def test_editing_one_word_changes_nothing_else(notes, shop, edit):
    more = {
        "anchors": ["shop/auth.py"],
        "triggers": [{"path": "*.py"}],
        "pin": True,
        "tags": ["x"],
        "scope": "path-subtree",
    }
    notes.remember("Keep  \r\n### [#7] this\nand the old word\n", title="Title", kind="gotcha", **more)
    notes.remember("### Another\n\n## Tasks\n```\nunclosed")
    before = notes.stored()
    assert edit("t") == "No changes.\n"
    assert edit("t.replace('old word', 'new word')") == "Stored note #3, which supersedes #1.\n"
    now = notes.stored()
    expected = replace(before[1], id=3, content=before[1].content.replace("old", "new"), provenance="human")
    assert replace(now[3], created=0, history=[]) == replace(expected, created=0, history=[])
    assert (now[1].superseded_by, now[2]) == (3, before[2])


def test_editing_changes_adds_revokes_and_erases(notes, edit):
    for text in ("One", "Two", "Three"):
        notes.remember(text)
    erasing = "'Three\\n\\n- forget: PERMANENTLY-DELETE-CONFIRMED\\n- kind'"
    edit(
        f"re.sub(r'(?s)### .#2.*?(?=###)', '', t).replace('medium', 'High', 1).replace('Three\\n\\n- kind', {erasing})"
        " + '\\n### New\\n- kind: task\\n- tags: a, b\\n\\nIts body\\n'"
    )
    assert {n.id: (n.content, n.kind, n.priority, n.state, n.tags) for n in notes.stored().values()} == {
        1: ("One", "finding", "high", "active", []),
        2: ("Two", "finding", "medium", "revoked", []),
        4: ("Its body", "task", "medium", "active", ["a", "b"]),
    }


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("t.replace('#1', '#9')", "[#9] is not an active note"),
        ("t + t[t.index('### [#1'):]", "[#1] appears twice"),
        ("t.replace('kind: finding', 'kind: fidning')", "must be one of"),
        ("t.replace('# Working Memory', '# Working Memory\\nStray words')", "belongs to no note"),
        ("''", "neither a note"),
        ("sys.exit(3)", "ended with code 3"),
        pytest.param(
            "[__import__('os').system(f'{sys.executable} -Pm vectr.cli pin 1'), t.replace('One', 'Uno')][1]",
            "someone else",
            marks=pytest.mark.full,
        ),
    ],
)
def test_an_edit_that_fails_applies_nothing_and_keeps_the_text(notes, edit, expression, cause):
    notes.remember("One")
    said = edit(expression, code=1)
    assert cause in said
    assert Path(said.split()[-1]).is_file()
    assert [(note.content, note.kind, note.state) for note in notes.stored().values()] == [("One", "finding", "active")]


def test_an_edit_is_refused_if_the_notes_changed_meanwhile(notes):
    notes.remember("One")
    before = check_out(notes.service.notes())
    notes.call("pin", note_id=1)
    with pytest.raises(NoteError, match="someone else"):
        check_in(notes.service.notes(), before, before.text.replace("One", "Uno"), allow_sensitive=False)
    assert [note.content for note in notes.stored().values()] == ["One"]


def test_an_older_database_of_1_12_is_found_read_and_left_as_it_was(notes, repo, tmp_path):
    file = tmp_path / "data" / "working_context.sqlite"
    file.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("CREATE TABLE notes (note_id, workspace, content, created_at, valid_until, superseded_by_note_id)")
        db.executemany(
            "INSERT INTO notes VALUES (?, '/old', ?, 5, ?, ?)", [(1, "Cron", 6, 7), (7, "Queue", None, None)]
        )
    before = file.read_bytes()
    notes.call("forget", note_id=notes.remember("Gone"))
    assert "#1 → #8" in command(repo.root, "memory", "import", "--from-vectr")
    assert {n.id: (n.content, n.superseded_by) for n in notes.stored().values()} == {8: ("Cron", 7), 7: ("Queue", None)}
    assert file.read_bytes() == before


@needs_samples
@pytest.mark.parametrize("name", ["plain.sqlite", "encrypted.sqlite", "MEMORY.md"])
def test_what_1_12_wrote_arrives_with_its_states(repo, monkeypatch, name):
    file = shutil.copy(SAMPLES / name, repo.root)
    arguments = "memory", "import", "--path" if name == "MEMORY.md" else "--from-vectr", file
    arguments += ("--trust",) if name == "MEMORY.md" else ()
    if name == "encrypted.sqlite":
        assert "is encrypted" in command(repo.root, *arguments, code=1)
        monkeypatch.setenv("VECTR_ENCRYPT_KEY", "example-passphrase")
    assert "Imported 12 notes" in command(repo.root, *arguments)
    assert "Imported 0 notes" in command(repo.root, *arguments)
    notes = LocalMemory(repo.root)
    stored = notes.stored()
    assert {n.id: n.state for n in stored.values() if n.state != "active"} == {6: "superseded", 10: "revoked"}
    assert (stored[6].superseded_by, stored[1].provenance, stored[4].agent) == (7, "user-stated", "coder-2")
    assert stored[4].content.endswith("900 + 30\n```")
    assert "A load test showed lost updates." in notes.shown(10)
    if name != "MEMORY.md":
        assert notes.running("pytest -x") == [8]
        assert stored[1].pinned
        assert notes.call("resume")["snapshot"]["label"] == "before-refunds"


@needs_samples
def test_a_committed_database_of_1_12_speaks_for_no_person(repo):
    file = shutil.copy(SAMPLES / "plain.sqlite", repo.root)
    repo.commit()
    assert "--trust" in command(repo.root, "memory", "import", "--from-vectr", file)
    assert {note.provenance for note in LocalMemory(repo.root).stored().values()} <= {"agent", "auto"}
