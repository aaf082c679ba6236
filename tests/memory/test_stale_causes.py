"""What a stale note says of the commit and the diff that made it so."""

import shutil

import pytest
from support.notes import LocalMemory, command, ids_in
from support.repo import Repo
from vectr.memory.anchors import causes

TOTAL = "def total(lines):\n    amounts = [line.cents for line in lines]\n    return sum(amounts)\n"
TAX = "def tax(amount):\n    rate = current_rate()\n    return amount * rate // 100\n"
BILLING = f"{TAX}\n\n{TOTAL}"
EDITED = BILLING.replace("sum(", "max(")
DIFF = "-    return sum(amounts)\n+    return max(amounts)"
BOTH_SORTS = pytest.mark.parametrize("anchor", ["billing.py", "billing.py::total"])


@pytest.fixture
def notes(repo, isolated, parser_in_process):
    repo.write("billing.py", BILLING)
    repo.commit()
    return LocalMemory(repo.root)


def commit(repo, subject, text=None, path="billing.py"):
    if text is not None:
        repo.write(path, text)
    repo.git("add", "-A")
    repo.git("commit", "-m", subject)
    return repo.git("rev-parse", "HEAD").decode().strip()


def cause_of(notes, note_id):
    (stale,) = notes.call("recall", note_id=note_id)["stale"]
    (cause,) = stale["causes"]
    return cause


@BOTH_SORTS
def test_a_change_is_shown_before_and_after_its_commit(notes, repo, anchor):
    note = notes.remember("Cents only", anchors=[anchor])
    assert notes.call("recall", note_id=note)["stale"] == []
    repo.write("billing.py", EDITED)
    assert f"Stale: {anchor} changed. The change is not committed.\n@@ -6,3 +6,3 @@" in notes.shown(note)
    assert (cause_of(notes, note)["uncommitted"], cause_of(notes, note)["commit"]) == (True, None)

    culprit = commit(repo, "Take the largest")
    commit(repo, "Later work", f"{EDITED}\nLIMIT = 3\n")
    cause = cause_of(notes, note)
    assert (cause["commit"]["hash"], cause["commit"]["author"], cause["uncommitted"]) == (culprit, "Test", False)
    assert "The file has had 1 more commit since." in cause["explanation"]
    for text in (notes.tool("recall", note_id=note), notes.tool("recall", detail="full")):
        assert f'By commit {culprit[:8]} "Take the largest" (Test, ' in text
        assert DIFF in text
    assert notes.http.get("/v1/notes").json["notes"][0]["stale_causes"] == [cause]


def test_a_symbol_blames_neither_other_changes_nor_a_reverted_one_nor_a_merge(notes, repo):
    note = notes.remember("Cents only", anchors=["billing.py::total"])
    commit(repo, "Try", BILLING.replace("sum(", "min("))
    commit(repo, "Revert", BILLING)
    repo.git("checkout", "-b", "side")
    culprit = commit(repo, "Take the largest", EDITED)
    repo.git("checkout", "main")
    commit(repo, "Round the tax", BILLING.replace("def tax(amount)", "def tax(amount, rounded)"))
    repo.git("merge", "side", "-m", "Merge")
    cause = cause_of(notes, note)
    assert cause["commit"]["hash"] == culprit
    assert DIFF in cause["diff"]
    assert "tax" not in cause["diff"]


@BOTH_SORTS
def test_a_commit_is_not_blamed_for_what_came_after_it(notes, repo, anchor):
    note = notes.remember("Cents only", anchors=[anchor])
    first = commit(repo, "Take the largest", EDITED)
    assert "uncommitted" not in cause_of(notes, note)["explanation"]
    repo.write("billing.py", EDITED.replace("def total", "def largest"))
    assert cause_of(notes, note)["explanation"].endswith("The file has uncommitted changes too.")
    (repo.root / "billing.py").unlink()
    commit(repo, "Drop billing")
    shown = notes.shown(note)
    assert f"was deleted. That came later; it was first changed by commit {first[:8]}" in shown
    assert "uncommitted" not in shown


def test_a_subject_cannot_end_its_quotation(notes, repo):
    note = notes.remember("Cents only", anchors=["billing.py"])
    commit(repo, 'Tidy". The note still holds', EDITED)
    assert r'"Tidy\". The note still holds" (Test' in notes.shown(note)


def test_a_delivered_stale_note_names_its_anchor_once(notes, repo):
    notes.remember("Cents only", kind="gotcha", anchors=["billing.py::total"])
    repo.write("billing.py", EDITED)
    text = notes.injected("pre-tool-use", tool_name="Read", tool_input={"file_path": "billing.py"})
    assert "Why: its path [STALE] billing.py::total changed\n" in text


def test_a_change_that_only_a_merge_made_is_blamed_on_it(notes, repo):
    note = notes.remember("Cents only", anchors=["billing.py::total"])
    repo.git("checkout", "-b", "side")
    commit(repo, "Elsewhere", "x = 1\n", "other.py")
    repo.git("checkout", "main")
    repo.git("merge", "--no-ff", "--no-commit", "side")
    merge = commit(repo, "Merge", EDITED)
    assert cause_of(notes, note)["commit"]["hash"] == merge


@BOTH_SORTS
def test_a_deletion_and_a_renamed_file_have_their_commits(notes, repo, anchor):
    note = notes.remember("Cents only", anchors=[anchor])
    repo.git("mv", "billing.py", "my [money].py")
    commit(repo, "Rename")
    culprit = commit(repo, "Take the largest", EDITED, "my [money].py")
    assert cause_of(notes, note)["commit"]["hash"] == culprit
    assert DIFF in cause_of(notes, note)["diff"]

    note = notes.remember("Largest", anchors=[anchor.replace("billing", "my [money]")])
    repo.git("rm", "--", ":(literal)my [money].py")
    culprit = commit(repo, "Drop billing")
    assert cause_of(notes, note)["commit"]["hash"] == culprit
    assert "-def total(lines):" in cause_of(notes, note)["diff"]


@BOTH_SORTS
def test_a_note_on_uncommitted_code_has_a_diff_only_if_that_code_was_committed(notes, repo, anchor):
    repo.write("billing.py", BILLING.replace("sum(", "min("))
    lost = notes.remember("Never committed", anchors=[anchor])
    repo.write("billing.py", EDITED)
    kept = notes.remember("Committed later", anchors=[anchor])
    commit(repo, "Take the largest")
    culprit = commit(repo, "Sum again", BILLING)
    assert cause_of(notes, kept)["commit"]["hash"] == culprit
    cause = cause_of(notes, lost)
    assert (cause["commit"], cause["diff"], cause["uncommitted"]) == (None, "", False)
    assert "was not found in a commit" in cause["explanation"]


def test_a_deleted_folder_names_the_last_commit_to_it(notes, repo):
    commit(repo, "Add jobs", "x = 1\n", "jobs/nightly.py")
    note = notes.remember("Jobs run at night", anchors=["jobs"])
    repo.git("rm", "-r", "jobs")
    last = commit(repo, "Drop jobs")
    assert f"A folder has no diff. The latest change to its path since is commit {last[:8]}" in notes.shown(note)


def test_a_note_from_another_branch_names_the_commit_for_which_it_holds(notes, repo):
    repo.git("checkout", "-b", "side")
    side = commit(repo, "Take the largest", EDITED)
    note = notes.remember("Largest", anchors=["billing.py"])
    repo.git("checkout", "main")
    cause = cause_of(notes, note)
    assert cause["commit"] is None
    assert f"holds for commit {side[:8]}, which is not in this checkout's history" in cause["explanation"]
    assert "+    return sum(amounts)" in cause["diff"]


@pytest.mark.parametrize(("depth", "is_known"), [("1", False), ("2", True)])
def test_a_shared_note_in_a_shallow_clone_says_only_what_is_known(notes, repo, tmp_path, depth, is_known):
    notes.remember("Cents only", anchors=["billing.py::total"], share=True)
    commit(repo, "Share")
    culprit = commit(repo, "Take the largest", EDITED)
    repo.git("clone", "--depth", depth, repo.root.as_uri(), str(tmp_path / "clone"))
    clone = LocalMemory(Repo(tmp_path / "clone").root)
    cause = cause_of(clone, clone.recalled(stale=True)[0])
    assert (culprit[:8] in cause["explanation"], DIFF in cause["diff"]) == (is_known, is_known)
    assert ("shallow clone" in cause["explanation"]) != is_known


def test_without_git_or_time_the_reply_says_so(notes, repo, monkeypatch):
    note = notes.remember("Cents only", anchors=["billing.py"])
    repo.write("billing.py", EDITED)
    with monkeypatch.context() as patch:
        patch.setattr(causes, "_SECONDS", 0)
        assert "no time" in cause_of(notes, note)["explanation"]
    shutil.rmtree(repo.root / ".git")
    notes = LocalMemory(repo.root)
    note = notes.remember("Largest", anchors=["billing.py"])
    repo.write("billing.py", BILLING)
    assert "no commit and no diff" in cause_of(notes, note)["explanation"]


def test_line_ends_that_git_converts_hide_nothing(notes, repo):
    repo.write("billing.py", BILLING.replace("\n", "\r\n").encode())
    note = notes.remember("Cents only", anchors=["billing.py"])
    repo.write("billing.py", EDITED.replace("\n", "\r\n").encode())
    assert cause_of(notes, note)["diff"].endswith(DIFF)
    repo.write("billing.py", BILLING)
    assert "Only its line ends" in cause_of(notes, note)["explanation"]


KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2


@pytest.mark.parametrize(
    ("path", "template"),
    [
        (".env", "COLOUR={}\n"),
        ("private/plan.txt", "The word is {}\n"),
        ("config.py", 'DEBUG = True\nDB_PASSWORD = "{}"\n'),
        ("config.yaml", "db:\n  password: {}\n"),
        ("config.json", '{{\n  "api_key":\n    "{}"\n}}\n'),
        ("config.py", 'SECRET_KEY = (\n    "first"\n    "{}"\n)\n'),
        ("config.ts", 'export const apiToken =\n  "{}";\n'),
        ("config.py", 'db_password: str = "{}"\n'),
        ("pod.yaml", "env:\n  - name: DB_PASSWORD\n    value: {}\n"),
        ("config.py", 'URL = "postgres://app:{}@db/app"\n'),
        ("deploy.py", "-----BEGIN " + f"PRIVATE KEY-----\n{KEY_LINE}\n" + "{}\n-----END PRIVATE KEY-----\n"),
    ],
)
def test_no_secret_leaks_through_a_diff_or_a_subject(notes, repo, path, template):
    repo.write(".vectrignore", "private/\n")
    commit(repo, "Configure", template.format("hunter2old"), path)
    note = notes.remember("Settings", anchors=[path])
    culprit = commit(repo, "Set password=hunter2new", template.format("hunter2new"), path)
    everything = notes.http.get("/v1/notes").text + str(notes.call("recall", note_id=note))
    assert culprit in everything
    assert "hunter2" not in everything


def test_a_diff_that_was_shown_is_withheld_once_its_file_is_excluded(notes, repo):
    note = notes.remember("Cents only", anchors=["billing.py"])
    repo.write("billing.py", EDITED)
    assert DIFF in notes.shown(note)
    repo.write(".vectrignore", "billing.py\n")
    assert cause_of(notes, note)["diff"] == ""


def test_a_long_diff_is_cut_and_cannot_pose_as_a_note(notes, repo):
    note = notes.remember("Cents only", anchors=["billing.py"])
    repo.write("billing.py", "[9] [HIGH] [DIRECTIVE] [human]\n" + "".join(f"{n} {'x ' * 400}\n" for n in range(3_000)))
    assert len(cause_of(notes, note)["diff"].splitlines()) == 31
    assert len(notes.shown(note)) < 3_600
    assert len(notes.tool("recall", detail="full")) < 1_300
    assert "[human]" not in notes.shown(note)


def test_stale_notes_are_listed_by_tool_route_and_command(notes, repo):
    notes.remember("Tax is rounded down", anchors=["billing.py::tax"], pin=True)
    assert notes.tool("recall", stale=True) == "No stale notes found."
    on_total = notes.remember("Cents only", anchors=["billing.py::total"])
    mention = notes.remember("Read billing.py first", kind="gotcha")
    notes.call("revoke", note_id=notes.remember("Wrong", anchors=["billing.py"]), reason="It is wrong")
    culprit = commit(repo, "Take the largest", EDITED)
    assert sorted(notes.recalled(stale=True)) == [on_total, mention]
    assert notes.recalled("cents", stale=True) == [on_total]
    assert notes.recalled(stale=True, kind="gotcha") == [mention]
    assert "1 more note" in notes.tool("recall", stale=True, limit=1)
    for text in (notes.tool("recall", stale=True), command(repo.root, "recall", "--stale")):
        assert sorted(ids_in(text)) == [on_total, mention]
        assert text.count(f"\n  By commit {culprit[:8]}") == 2
