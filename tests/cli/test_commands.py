import functools
import json
import os
import pty
import re
import signal
import subprocess

import pytest
from support.processes import VECTR, Daemon, eventually, our_processes, vectr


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


def test_index_needs_no_daemon_and_leaves_none(shop, model):
    done = vectr("index", cwd=shop.root)
    assert re.fullmatch(r"Indexed 4 files, 6 chunks in \d+ms\.\n", done.stdout)
    assert not our_processes() and not (shop.root / ".mcp.json").exists()

    again = json.loads(vectr("index", "--json", cwd=shop.root).stdout)
    assert (again["fully_ready"], again["files_parsed"], again["vectors_computed"]) == (True, 0, 0)
    forced = json.loads(vectr("index", "--json", "--force", cwd=shop.root).stdout)
    assert (forced["files_parsed"], forced["vectors_computed"]) == (4, 0)

    assert vectr("search", "reimburse purchaser", cwd=shop.root).stdout.startswith("[1] shop/billing.py  lines 6-8")
    assert not our_processes()


def test_index_joins_a_daemon_and_leaves_it_running(shop):
    daemon = Daemon(shop.root)
    assert "vectors are missing" in vectr("index", "--path", shop.root / "shop").stderr
    assert [process.pid for process in our_processes("supervisor")] == [daemon.facts["pid"]]


def test_search_fetch_and_status(shop):
    shop.write(".env", "KEY=1")
    Daemon(shop.root).wait()
    found = vectr("search", "refund", "invoice", "--n", "1", "--language", "py", cwd=shop.root)
    assert re.match(r"\[1\] shop/billing.py  lines 6-8  score 0\.\d{3}  refund_invoice\ndef refund_", found.stdout)
    assert "partial" in found.stderr
    assert json.loads(vectr("search", "teapots", "--json", cwd=shop.root).stdout)["results"][0]["lines"] == "1-3"
    assert "n_results" in vectr("search", "a", "--n", "0", cwd=shop.root, code=1).stderr

    for chunk_id in ("billing.py:3-3", "shop/billing.py:3-3"):
        assert vectr("fetch", chunk_id, cwd=shop.root / "shop").stdout == "[billing.py:3-3]\nTAX_RATE = 0.2\n"
    assert "skipped" in vectr("fetch", ".env:1-1", cwd=shop.root, code=1).stderr

    assert "1 secret" in vectr("status", cwd=shop.root).stdout
    assert ".env  secret: looks like" in vectr("status", "--skipped", cwd=shop.root).stdout


def test_search_takes_paths_budgets_exact_and_explain(shop, tmp_path):
    shop.write("web/refund.js", "refund_invoice();\n")
    vectr("index", cwd=shop.root)
    from_outside = vectr("search", "refund", "--path", shop.root / "web", cwd=tmp_path).stdout
    assert "refund.js" in from_outside and "billing.py" not in from_outside

    Daemon(shop.root).wait()
    for path in ("*.py", "shop", "shop/billing.py", "!web"):
        found = vectr("search", "refund_invoice", "--exact", "--path", path, cwd=shop.root)
        assert found.stdout == "shop/billing.py:6  [refund_invoice]  def refund_invoice(invoice):\n"
        assert "1 line in 1 indexed file" in found.stderr
    assert "No indexed file matches" in vectr("search", "refund", "--path", "nowhere", cwd=shop.root).stderr
    assert "why: (" in vectr("search", "refund", "--explain", cwd=shop.root).stdout
    assert "did not fit" in vectr("search", "refund", "--max-tokens", "20", cwd=shop.root).stderr


def test_a_terminal_gets_colour_and_progress_bars_but_no_escapes_from_files(shop, model):
    shop.write("odd.txt", "ocelot \x1b]0;title\x07 [bold]markup[/bold]\n")
    bars = on_a_terminal("index", cwd=shop.root)
    assert all(part in bars for part in ("Words", "Vectors", "━", "7/7"))
    Daemon(shop.root).wait()
    assert re.search(r"\x1b\[[\d;]+mdef\x1b", on_a_terminal("search", "refund_invoice", cwd=shop.root))
    odd = on_a_terminal("search", "ocelot", "-n", "1", cwd=shop.root)
    assert "[bold]markup[/bold]" in odd and "\x1b]0;" not in odd


def test_watch_follows_changes_until_interrupted(shop):
    # A background job inherits an ignored SIGINT, which a terminal's would not.
    heed_interrupts = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"cwd": shop.root, "stdout": subprocess.PIPE, "text": True, "preexec_fn": heed_interrupts}
    with subprocess.Popen([VECTR, "watch"], **options) as watch:
        assert watch.stdout.readline().startswith("Watching 4 files")
        shop.write("new.py", "ocelot")
        assert "5 files" in watch.stdout.readline()
        watch.send_signal(signal.SIGINT)
    assert watch.returncode == 0
    eventually(lambda: not our_processes())


def test_an_empty_folder_has_nothing_to_index(repo):
    assert "nothing to index" in vectr("index", cwd=repo.root).stderr
    Daemon(repo.root).wait()
    assert "nothing to index" in vectr("status", cwd=repo.root).stdout


@pytest.mark.parametrize("command", ["start", "index", "watch", "mcp-stdio", "init"])
def test_the_home_folder_and_the_root_are_refused(command):
    for folder in (os.environ["HOME"], "/"):
        assert "--force" in vectr(command, cwd=folder, code=1).stderr


def test_the_home_folder_can_be_forced():
    assert json.loads(vectr("start", "--force", "--json", cwd=os.environ["HOME"]).stdout)["status"] == "ready"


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
    assert message in vectr(*arguments, cwd=shop.root, env=env, code=code).stderr
