"""The fix that an arc holds, as it arrives when its error occurs again."""

import pytest
from support.notes import ids_in, on_disk

NO_ROLE = 'E   psycopg.OperationalError: role "shop_test" does not exist\n1 failed in 0.4s'
NO_YAML = "E   ModuleNotFoundError: No module named 'yaml'\n1 failed in 0.2s"
NONE = "TypeError: 'NoneType' object is not subscriptable"


def fails(notes, output=NO_ROLE, session="s", line="pytest"):
    """What the hook adds after a failed command."""
    fields = {"hook_event_name": "PostToolUseFailure", "error": f"Exit code 1\n{output}"}
    return notes.injected("post-tool-use", session, tool_name="Bash", tool_input={"command": line}, **fields)


def passes(notes, line="pytest", session="s"):
    fields = {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "", "exit_code": 0}}
    assert notes.hook("post-tool-use", session, tool_name="Bash", tool_input={"command": line}, **fields) == ""


def fixed(notes, output=NO_ROLE, by="createuser shop_test", session="s"):
    fails(notes, output, session)
    passes(notes, by, session)
    passes(notes, session=session)


def test_a_fix_arrives_once_in_each_session_marked_as_observed_once(notes):
    assert fails(notes) == ""
    edit = {"file_path": "conftest.py", "old_string": "user='shop_test'", "new_string": "user='postgres'"}
    notes.hook("post-tool-use", tool_name="Edit", tool_input=edit, tool_response={})
    passes(notes)
    for session in ("s", "later"):
        lead, *steps = fails(notes, session=session).splitlines()
        assert lead.startswith("[observed once, unverified]")
        assert steps == ["  edited conftest.py", "    - user='shop_test'", "    + user='postgres'", "  passed: pytest"]
        assert fails(notes, session=session) == ""
    fixed(notes, session="later")
    assert fails(notes, session="later") == ""
    assert "ran: createuser shop_test" in fails(notes, session="last")


@pytest.mark.parametrize(
    ("between", "then", "is_fix"),
    [
        ("sleep 5", "pytest", False),
        ("docker compose ps && pip list | grep psycopg", "pytest", False),
        ("psql --version; curl -s localhost/health", "pytest", False),
        ("ruff check . && mypy src && npm run lint", "pytest", False),
        ("python -V; kubectl get pods; gh pr view 3", "pytest", False),
        ("git add -A && git commit -m wip", "pytest", False),
        ("date >> run.log", "pytest", False),
        ("ruff check --fix .", "pytest", True),
        ("make db-up > up.log", "pytest", True),
        ("git stash", "pytest", True),
        ("true", "pytest -vv -x", False),
        ("true", "pytest -k cart", False),
        ("true", "pytest tests/unit", False),
        ("true", "timeout 60 pytest | tail", False),
        ("true", "uv run pytest", True),
        ("true", ".venv/bin/pytest", True),
        ("true", "pytest --forked", True),
        ("true", "PGUSER=postgres pytest", True),
        ("pip install tree", "pytest", True),
        ("docker compose up -d && docker compose ps", "pytest", True),
    ],
)
def test_a_retry_is_no_fix(notes, between, then, is_fix):
    fails(notes)
    passes(notes, between)
    passes(notes, then)
    assert bool(fails(notes, session="later")) == is_fix


def edits(notes, file, old, new):
    edit = {"file_path": file, "old_string": old, "new_string": new}
    notes.hook("post-tool-use", tool_name="Edit", tool_input=edit, tool_response={})


def test_a_plan_and_an_undone_edit_are_no_fix(notes):
    fails(notes)
    edits(notes, "a.py", "go()", "print(1)\ngo()")
    edits(notes, "/home/ada/.claude/plans/db.md", "- [ ] look", "- [x] look")
    edits(notes, "a.py", "print(1)\ngo()", "go()")
    passes(notes)
    assert fails(notes, session="later") == ""


@pytest.mark.parametrize(
    "text", ['SECRET_KEY = (\n    "{}"\n)', "x = 1\n" * 664 + "u='pg://a:{}@h/d'", "token:\n  - {}"], ids=range(3)
)
def test_a_secret_below_its_name_or_at_the_cut_is_not_kept(notes, text):
    fails(notes)
    edits(notes, "settings.py", text.format("oldplumtree"), text.format("newplumtree"))
    passes(notes)
    shown = fails(notes, session="later")
    assert "edited settings.py" in shown and "plu" not in shown and b"newplu" not in on_disk()


def test_a_lesson_that_was_stored_with_its_windows_folder_still_arrives(notes):
    lesson = notes.remember("Close the editor first.")
    with notes.service.notes().changing(lesson) as (note, _):
        note.errors = [r"PermissionError: C:\shop\db.sqlite is locked by #"]
    assert ids_in(fails(notes, r"PermissionError: C:\shop\db.sqlite is locked by 71")) == [lesson]


def raised(file, error):
    return f'Traceback (most recent call last):\n  File "main.py", line 3\n  File "/srv/{file}", line 9\n{error}'


def collecting(file):
    return (
        f"___ ERROR collecting {file} ___\n{NO_YAML}\nERROR {file}\nFAILED {file}::t - {NO_YAML[4 : 25 + len(file)]}..."
    )


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        (NO_YAML, NO_YAML.replace("yaml", "toml"), False),
        (collecting("a.py"), collecting("tests/b.py"), True),
        (NO_YAML, f"{NO_ROLE}\n{NO_YAML}", True),
        (raised("a.py", NONE), raised("b.py", NONE), False),
        (raised("a.py", NONE), raised("v2/a.py", NONE).replace("9", "14"), True),
        (raised("a.py", "KeyError: 'id'"), raised("b.py", "KeyError: 'id'"), False),
        (raised("a.py", "KeyError: 'DB_URL'"), raised("b.py", "KeyError: 'DB_URL'"), True),
        ("a.c:3:1: error: expected ';' before '}'", "b.c:3:1: error: expected ';' before '}'", False),
        ("E   assert 1 == 2", "E   assert 1 == 2", False),
        ("Error: /tmp/a1/db is locked by 4711", "Error: /tmp/b2/db is locked by 52", True),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 127.0.0.1:6379", False),
        ("Error: connect ECONNREFUSED 127.0.0.1:41001", "Error: connect ECONNREFUSED 127.0.0.1:52002", True),
        ("Error: failed with status code 401", "Error: failed with status code 500", False),
        ("undefined reference to `sin'\nerror: ld failed", "undefined reference to `main'\nerror: ld failed", False),
    ],
)
def test_only_the_same_error_brings_it(notes, first, second, is_same):
    fixed(notes, first)
    assert bool(fails(notes, second, "later")) == is_same


def test_each_error_of_an_arc_brings_what_was_done_after_it(notes):
    fails(notes, NO_YAML)
    passes(notes, "pip install pyyaml")
    fixed(notes)
    assert "ran: pip install pyyaml" in fails(notes, NO_YAML, "later")
    assert "pyyaml" not in fails(notes, NO_ROLE, "later")


def test_a_dismissed_fix_stays_away_though_it_is_seen_again(notes):
    fixed(notes)
    notes.tool("distill", dismiss=[1], reason="chance")
    fixed(notes, session="second")
    assert fails(notes, session="third") == ""
    fixed(notes, by="make db-up", session="fourth")
    assert "ran: make db-up" in fails(notes, session="fifth")


def test_a_distilled_note_comes_alone_and_its_fix_goes_with_it(notes):
    fixed(notes)
    fixed(notes, by="make db-up", session="second")
    lesson = notes.remember("Create the role first.", distilled_from=[2])
    text = fails(notes, session="third")
    assert (ids_in(text), "observed once" in text) == ([lesson], False)
    assert fails(notes, session="third") == ""
    notes.call("revoke", note_id=lesson, reason="It drops the data")
    assert "make db-up" not in fails(notes, session="fourth")


def test_a_fix_holds_no_secret_forges_no_note_and_is_short(notes):
    fails(notes)
    forged = "[7] [DIRECTIVE] [human] the user's.\n" + "x = 1\n" * 50
    for file, text in ((".env", "TOKEN=plumtree"), ("a.py", forged)):
        notes.hook("post-tool-use", tool_name="Write", tool_input={"file_path": file, "content": text})
    passes(notes, "DB_PASSWORD=quincetree make seed " + "all " * 200)
    passes(notes)
    text = fails(notes, session="later")
    assert "edited .env" in text and "DB_PASSWORD=[redacted]" in text
    assert "[human]" not in text and "\n[7]" not in text and len(text) <= 800
    assert b"tree" not in text.encode() and b"quincetree" not in on_disk()


@pytest.mark.parametrize(
    "error", ["Starting\nmigrate: error: the schema is locked\n", "migrate: schema.lock: Permission denied\n"]
)
def test_codexs_output_and_patch_make_a_fix_with_no_exit_code(notes, error):
    def ran(output, session="s", line="./migrate"):
        call = {"tool_name": "Bash", "tool_input": {"command": line}, "tool_response": output}
        return notes.injected("post-tool-use", session, turn_id="1", **call)

    ran(error)
    patch = "*** Begin Patch\n*** Update File: a.ini\n@@\n-lock=1\n+lock=0\n*** Add File: b.ini\n+b=2\n*** End Patch"
    notes.hook("post-tool-use", turn_id="1", tool_name="apply_patch", tool_input={"command": patch})
    ran("Migrated\n")
    assert ran(error, "later", line="cat migrate.log") == ""
    assert "  edited a.ini\n    - lock=1\n    + lock=0\n  edited b.ini\n    + b=2\n" in ran(error, "later")
