import time

import pytest
from support.notes import on_disk

ERROR = "E   ModuleNotFoundError: No module named 'yaml'\n1 failed in 0.21s"


def ran(notes, command, rc=0, output="", **more):
    given = {"session_id": "s", "cwd": str(notes.root), "rc": rc, "stdout_tail": output} | more
    return notes.call("episode", tool="bash", command=command, **given)


def edited(notes, path="a.py"):
    notes.call("episode", tool="edit", session_id="s", file_path=path, old_text="a\nx = 1\nz", new_text="a\nx = 2\nz")


@pytest.mark.parametrize(
    ("command", "rc", "output", "outcome"),
    [
        ("pytest | tail", 0, "=== 1 failed, 3 passed in 0.2s ===", "soft_failure"),
        ("pytest", None, "\x1b[32m3 passed in 0.2s\x1b[0m", "success"),
        ("go test ./...", None, "--- FAIL: TestX (0.00s)", "soft_failure"),
        ("cat build.log", 0, "BUILD FAILURE", "success"),
        ("./deploy", 3, "", "failure"),
        ("./deploy", None, "", "unknown"),
    ],
)
def test_output_outranks_a_zero_exit_code(notes, command, rc, output, outcome):
    ran(notes, command, rc, output)
    assert notes.call("episodes")["episodes"][0]["outcome"] == outcome


@pytest.mark.parametrize(
    ("between", "then", "shown"),
    [
        (edited, "pytest tests/test_a.py", "edited a.py\n    - x = 1\n    + x = 2\n  passed"),
        (lambda notes: ran(notes, "pip install pyyaml"), "pytest tests/test_a.py", "then ran: pip install pyyaml"),
        (lambda notes: None, "PYTHONPATH=src pytest tests/test_a.py", "passed: `PYTHONPATH=src"),
        (lambda notes: None, "python -m pytest -p no:cov tests/test_a.py", None),
        (lambda notes: None, "pytest --forked tests/test_a.py", "--forked"),
        (lambda notes: None, "pytest tests/test_a.py > log.txt", None),
        (lambda notes: ran(notes, "git status"), "pytest tests/test_a.py", None),
        (edited, "pytest tests/billing/test_refunds.py", None),
        (edited, "ruff check", None),
    ],
)
def test_what_is_an_arc_and_what_is_a_retry(notes, between, then, shown):
    ran(notes, "pytest tests/test_a.py", 1, ERROR)
    between(notes)
    for _ in range(2):
        ran(notes, then)
    assert notes.status()["arcs_pending_distill"] == bool(shown)
    assert not shown or (shown in notes.tool("distill") and "No module named 'yaml'" in notes.tool("distill"))


@pytest.mark.parametrize("differing", [{"session_id": "other"}, {"cwd": "/elsewhere"}, {"ts": time.time() + 7_200}])
def test_an_arc_stays_within_its_session_folder_and_window(notes, differing):
    ran(notes, "make test", 2)
    edited(notes)
    ran(notes, "make test", **differing)
    assert notes.call("arcs")["arcs"] == []


def test_an_arc_is_settled_once(notes):
    for command in ("make test", "make lint"):
        ran(notes, command, 2)
        edited(notes)
        ran(notes, command)
    assert "reason" in notes.tool("distill", dismiss=[1])
    assert notes.tool("distill", dismiss=[1, 9], reason="a typo") == "Dismissed arcs [1].\nNot pending: [9]"
    reply = notes.call("remember", content="Lint needs x = 2", distilled_from=[1, 2])
    assert reply["distilled"] == {"resolved": [2], "unresolved": [1]}
    arcs = notes.http.get("/v1/arcs", params={"status": "resolved"}).json["arcs"]
    assert [(arc["dismissed_reason"], arc["distilled_note_id"]) for arc in arcs] == [("a typo", None), (None, 1)]
    assert len(notes.http.get("/v1/episodes", params={"arc_id": 2}).json["episodes"]) == 2


def test_secrets_never_reach_the_disk(notes, repo):
    token = "ghp_" + "a1B2" * 9
    repo.write(".env", "X=plainvalue")
    ran(notes, f"TOKEN={token} curl https://me:hunter2x9@example.com", 1, f"error: bad token {token}\n" * 200)
    ran(notes, "cat .env", output="X=plainvalue")
    notes.call("episode", tool="edit", file_path="a.py", new_text=f"key = '{token}'")
    notes.call("episode", tool="edit", file_path=".env", new_text="X=plainvalue")
    assert len(notes.call("episodes")["episodes"]) == 4
    assert not any(secret in on_disk() for secret in (token.encode(), b"hunter2x9", b"plainvalue"))


def codex_ran(notes, command, output):
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": output}
    notes.hook("post-tool-use", turn_id="t", **call)


TRACEBACK = "Traceback (most recent call last):\n  File \"load.py\", line 1, in <module>\nKeyError: 'rate'\n"


@pytest.mark.parametrize(
    ("command", "crash", "error"),
    [
        ("python load.py", TRACEBACK, "KeyError: 'rate'"),
        ("python load.py", '  File "load.py", line 1\n    def (\nSyntaxError: invalid syntax\n', "invalid syntax"),
        (
            "node load.js",
            "TypeError: rate is not a function\n    at load.js:1:1\n\nNode.js v20.1.0\n",
            "not a function",
        ),
        ("ruby load.rb", "load.rb:2:in 'Integer#/': divided by 0 (ZeroDivisionError)\n", "divided by 0"),
        ("php load.php", "PHP Fatal error:  Uncaught Exception: no rate in load.php:3\n", "no rate"),
        ("java Load.java", 'Exception in thread "main" java.lang.IllegalStateException: no rate\n', "no rate"),
        ("dotnet run", "Unhandled exception. System.FormatException: no rate\n", "no rate"),
        ("go run .", "panic: no rate\n\ngoroutine 1 [running]:\nexit status 2\n", "no rate"),
        ("cargo run", "thread 'main' panicked at src/main.rs:2:5:\nno rate\n", "no rate"),
        ("gcc load.c", "load.c:3:5: error: 'rate' undeclared\n", "'rate' undeclared"),
        ("load", "load : The term 'load' is not recognized as the name of a cmdlet.\r\n", "is not recognized"),
    ],
)
def test_with_no_exit_code_a_crash_and_then_a_clean_run_are_an_arc(notes, command, crash, error):
    codex_ran(notes, command, crash)
    edited(notes)
    codex_ran(notes, command, "3 rates loaded\n")
    assert [arc["confidence"] for arc in notes.call("arcs")["arcs"]] == ["low"]
    assert error in notes.tool("distill")


def test_with_no_exit_code_a_quiet_command_may_be_the_repair(notes):
    codex_ran(notes, "python load.py", TRACEBACK)
    codex_ran(notes, "make rates", "")
    codex_ran(notes, "python load.py", "")
    assert "then ran: make rates" in notes.tool("distill")


@pytest.mark.parametrize(
    "runs", [["edit", TRACEBACK], ["edit", "error: there is still no rate"], ["loaded"], ["loaded", "edit", "loaded"]]
)
def test_with_no_exit_code_another_error_or_a_retry_is_no_arc(notes, runs):
    for output in [TRACEBACK, *runs]:
        if output == "edit":
            edited(notes)
        else:
            codex_ran(notes, "python load.py", output)
    assert notes.call("arcs")["arcs"] == []
