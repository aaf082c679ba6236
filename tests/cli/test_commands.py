"""The commands that index and search, against real daemons."""

import functools
import json
import os
import pty
import re
import signal
import subprocess

import pytest
from support.processes import VECTR, Daemon, eventually, our_processes, vectr, vectr_in_process as run


def on_a_terminal(*arguments, cwd):
    ours, theirs = pty.openpty()
    environment = {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | {"TERM": "xterm-256color"}
    shown = b""
    with subprocess.Popen([VECTR, *arguments], cwd=cwd, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal:
            try:
                while data := terminal.read(4096):
                    shown += data
            except OSError:  # Linux reports the end of a terminal so.
                pass
    return shown.decode()


def test_index_and_search_need_no_daemon_and_leave_none(shop, model):
    shown = on_a_terminal("index", cwd=shop.root)
    assert all(part in shown for part in ("Words", "Vectors", "━", "6/6"))
    assert re.search(r"Indexed 4 files, 6 chunks in \d+ms\.\r\n$", shown)
    assert not our_processes() and not (shop.root / ".mcp.json").exists()

    found = run("search", "reimburse purchaser", "--path", shop.root / "shop", cwd=shop.root.parent).stdout
    assert found.startswith("[1] project/shop/billing.py  lines 6-8") and "thumbnail.js" not in found
    assert not our_processes()


@pytest.mark.full
def test_a_second_index_repeats_no_work(shop, model):
    assert re.fullmatch(r"Indexed 4 files, 6 chunks in \d+ms\.\n", vectr("index", cwd=shop.root).stdout)
    again = json.loads(vectr("index", "--json", cwd=shop.root).stdout)
    assert (again["fully_ready"], again["files_parsed"], again["vectors_computed"]) == (True, 0, 0)
    forced = json.loads(vectr("index", "--json", "--force", cwd=shop.root).stdout)
    assert (forced["files_parsed"], forced["vectors_computed"]) == (4, 0)


def test_the_commands_that_use_a_running_daemon(repo, request):
    """One test with several parts, since starting the daemon takes longer than all of them."""
    url = json.loads(run("init", "--json", cwd=repo.root).stdout)["mcp_url"]
    daemon = Daemon(repo.root, "--editor", "codex").wait()
    assert daemon.url == url and "mcp-stdio" in (repo.root / ".codex/config.toml").read_text()
    check_an_empty_folder_has_nothing_to_index(repo.root)
    request.getfixturevalue("shop")
    repo.write(".env", "KEY=1")
    repo.write("web/refund.js", "refund_invoice();\n")
    repo.write("odd.txt", "ocelot \x1b]0;title\x07 [bold]markup[/bold]\n")

    check_index_joins_and_leaves_it_running(repo.root, daemon)
    check_search(repo.root)
    check_search_takes_paths_budgets_exact_and_explain(repo.root)
    check_fetch_and_status(repo.root)
    check_graph_commands(repo.root)
    check_a_terminal_gets_colour_but_no_escapes_from_files(repo.root)
    check_watch_follows_changes_until_interrupted(repo, file_count=6)


def check_an_empty_folder_has_nothing_to_index(root):
    assert "nothing to index" in run("index", cwd=root).stderr
    assert "nothing to index" in run("status", cwd=root).stdout


def check_index_joins_and_leaves_it_running(root, daemon):
    daemon.sees("ocelot", "odd.txt")
    assert "vectors are missing" in run("index", "--path", root / "shop").stderr
    parsed = daemon.status()["files_parsed"]
    assert json.loads(run("index", "--json", cwd=root).stdout)["files_parsed"] == parsed
    assert json.loads(run("index", "--json", "--force", cwd=root).stdout)["files_parsed"] >= parsed + 6
    assert [process.pid for process in our_processes("supervisor")] == [daemon.facts["pid"]]


def check_search(root):
    found = run("search", "refund", "invoice", "--n", "1", "--language", "py", cwd=root)
    assert re.match(r"\[1\] shop/billing.py  lines 6-8  score 0\.\d{3}  refund_invoice\n6: def ref", found.stdout)
    assert "partial" in found.stderr
    assert json.loads(run("search", "teapots", "--json", cwd=root).stdout)["results"][0]["lines"] == "1-3"
    assert "n_results" in run("search", "a", "--n", "0", cwd=root, code=1).stderr


def check_search_takes_paths_budgets_exact_and_explain(root):
    for path in ("*.py", "shop", "shop/billing.py", "!web"):
        found = run("search", "refund_invoice", "--exact", "--path", path, cwd=root)
        assert found.stdout == "\nshop/billing.py\n[refund_invoice] 6-8\n6: def refund_invoice(invoice):\n"
        assert "1 line in 1 indexed file" in found.stderr
    assert "No indexed file matches" in run("search", "refund", "--path", "nowhere", cwd=root).stderr
    assert "why: (" in run("search", "refund", "--explain", cwd=root).stdout
    assert "did not fit" in run("search", "refund", "--max-tokens", "20", cwd=root).stderr


def check_fetch_and_status(root):
    for chunk_id in ("billing.py:3-3", "shop/billing.py:3-3"):
        assert run("fetch", chunk_id, cwd=root / "shop").stdout == "[billing.py:3-3]\n3: TAX_RATE = 0.2\n"
    assert "skipped" in run("fetch", ".env:1-1", cwd=root, code=1).stderr
    assert "2 secret" in run("status", cwd=root).stdout  # With Claude Code's personal settings.
    assert ".env  secret: looks like" in run("status", "--skipped", cwd=root).stdout


def check_graph_commands(root):
    assert "refund_invoice" in run("locate", "billing.py", cwd=root / "shop").stdout
    assert json.loads(run("trace", "refund_invoice", "--direction", "callees", "--json", cwd=root).stdout)[
        "definitions"
    ]
    for name in ("locate", "trace", "impact"):
        run(name, "nothing_by_this_name", cwd=root, code=1)
    assert "shop" in run("map", "--max-tokens", "200", cwd=root).stdout


def check_a_terminal_gets_colour_but_no_escapes_from_files(root):
    shown = on_a_terminal("search", "ocelot refund_invoice", cwd=root)
    assert re.search(r"\x1b\[[\d;]+mdef\x1b", shown)
    assert "[bold]markup[/bold]" in shown and "\x1b]0;" not in shown


def check_watch_follows_changes_until_interrupted(repo, file_count):
    # A background job inherits an ignored SIGINT, which a terminal's would not.
    heed_interrupts = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"cwd": repo.root, "stdout": subprocess.PIPE, "text": True, "preexec_fn": heed_interrupts}
    with subprocess.Popen([VECTR, "watch"], **options) as watch:
        assert watch.stdout.readline().startswith(f"Watching {file_count} files")
        repo.write("new.py", "ocelot")
        assert f"{file_count + 1} files" in watch.stdout.readline()
        watch.send_signal(signal.SIGINT)
    assert watch.returncode == 0


@pytest.mark.full
def test_watch_needs_no_daemon_and_leaves_none(shop):
    check_watch_follows_changes_until_interrupted(shop, file_count=4)
    eventually(lambda: not our_processes())


@pytest.mark.parametrize("command", ["init", pytest.param("start", marks=pytest.mark.full)])
def test_the_home_folder_can_be_forced(command):
    home = os.environ["HOME"]
    reply = json.loads(run(command, "--force", "--json", cwd=home).stdout)
    assert reply["workspace"] == home and (command == "init" or reply["status"] == "ready")


@pytest.mark.parametrize("command", ["start", "index", "watch", "mcp-stdio", "init"])
def test_the_home_folder_and_the_root_are_refused(command):
    for folder in (os.environ["HOME"], "/"):
        assert "--force" in run(command, cwd=folder, code=1).stderr


@pytest.mark.parametrize(
    ("arguments", "env", "code", "message"),
    [
        (["status"], {}, 1, "not running"),
        (["search", "a"], {}, 1, "not running"),
        (["start", "missing"], {}, 1, "does not exist"),
        (["start", "README.md"], {}, 1, "is not a folder"),
        (["start", "--host", "0.0.0.0"], {}, 1, "needs a key"),
        (["start"], {"VECTR_WORKERS": "many"}, 1, "VECTR_WORKERS=many"),
        (["start"], {"VECTR_CACHE_DIR": "README.md/cache"}, 1, "Not a directory"),
        (["start", "--port", "70000"], {}, 2, "1 to 65535"),
        ([], {}, 2, "usage"),
    ],
)
def test_mistakes_get_a_message_and_an_exit_code(shop, arguments, env, code, message):
    assert message in run(*arguments, cwd=shop.root, env=env, code=code).stderr
