"""A running daemon follows the disk, and answers its clients. Most of these tests share one."""

import contextlib
import http.client
import json
import os
import shutil
import subprocess

import pytest
from support.damage import all_say
from support.graph import located
from support.notes import command
from support.processes import VECTR, Daemon, eventually, our_processes, vectr
from support.repo import Repo, function
from vectr.pipeline.errors import VectrError
from vectr.workers.file_events import FileEvents
from vectr.workers.jobs import JobKind, JobQueue, Priority
from vectr.workers.parsing_note import ParsingNote, blame_file
from vectr.workers.scheduler import IndexScheduler
from watchdog.events import EventsLostEvent


@pytest.mark.parametrize("in_git", [True, False])
def test_edits_deletions_and_moves(shop, daemon, tmp_path, in_git):
    (shop.root / "empty").mkdir()
    if in_git:
        shop.commit()
    for path in ("root.py", "shop/billing.py", "empty/a.py", "brand/new/deep.py", "brand/new/later.py"):
        shop.write(path, function("marmot"))
        daemon.sees("marmot", path)
        shop.write("draft.tmp", function("beaver")).replace(shop.root / path)
        daemon.sees("beaver", path)
        assert located(daemon, "beaver") == ("exact", [f"{path}:1"])
        (shop.root / path).unlink()
        daemon.sees("beaver")

    (shop.root / "web").rename(shop.root / "site")
    daemon.sees("shrinkImage", "site/thumbnail.js")
    assert located(daemon, "shrinkImage") == ("exact", ["site/thumbnail.js:1"])
    shop.write("site/more.js", "ocelot")
    daemon.sees("ocelot", "site/more.js")
    (shop.root / "site").rename(shop.root / "shop/site")
    daemon.sees("ocelot", "shop/site/more.js")
    (shop.root / "shop").rename(tmp_path / "moved-out")
    eventually(lambda: daemon.status()["indexed_files"] == 1)
    (tmp_path / "moved-out").rename(shop.root / "shop")
    daemon.sees("ocelot", "shop/site/more.js")
    shutil.rmtree(shop.root / "shop")
    shop.write("shop/again.py", "lynx")
    daemon.sees("lynx", "shop/again.py")
    shop.write("shop/again.py", "puma")
    daemon.sees("puma", "shop/again.py")


def test_branch_switches_and_ignore_rules(shop, daemon):
    shop.commit()
    shop.git("checkout", "-b", "feature")
    shop.write("README.md", "Sells kettles.\n")
    shop.write("feature/new.py", "ocelot")
    shop.commit()
    daemon.sees("ocelot", "feature/new.py")
    shop.git("checkout", "main")
    daemon.sees("teapots", "README.md")
    eventually(lambda: not daemon.fetch("feature/new.py")["found"])

    shop.write("logs/run.txt", "marmot")
    for rules in (".gitignore", ".vectrignore", ".git/info/exclude", "logs/.gitignore"):
        daemon.sees("marmot", "logs/run.txt")
        shop.write(rules, "run.txt\n")
        daemon.sees("marmot")
        shop.write(rules, "")
    shop.write(".gitignore", "logs/\n")
    daemon.sees("marmot")
    shop.git("add", "-f", "logs/run.txt")
    daemon.sees("marmot", "logs/run.txt")


def test_references_are_stored_with_no_model_at_the_start_and_after_an_edit(shop, daemon):
    eventually(lambda: daemon.status()["references_pending"] == 0)
    shop.write("shop/returns.py", function("send_back"))
    daemon.sees("send_back", "shop/returns.py")
    eventually(lambda: daemon.status()["references_pending"] == 0)


@pytest.mark.full
def test_changes_made_while_it_was_stopped(shop):
    Daemon(shop.root).wait().stop()
    shop.write("README.md", "Sells kettles.\n")
    shop.write(".vectrignore", "web/\n")
    (shop.root / "shop").rename(shop.root / "store")
    daemon = Daemon(shop.root).wait()
    found = [daemon.holding(word) for word in ("kettles", "shrinkImage", "refund_invoice")]
    assert found == [["README.md"], [], ["store/billing.py"]]


def test_a_second_root_is_followed_and_survives_a_restart(shop, tmp_path):
    other = Repo(tmp_path / "other")
    daemon = Daemon(shop.root, "--path", other.root).wait()
    command(other.root, "restart")
    other.write("a.py", "ocelot")
    daemon.sees("ocelot", "../other/a.py")


def test_more_files_at_once_than_events_are_kept_for(shop, daemon):
    (watcher,) = our_processes("watcher")
    watcher.suspend()  # So that they come in one burst.
    for number in range(300):
        shop.write(f"shop/{number}.txt", f"note{number}")
    watcher.resume()
    eventually(lambda: daemon.status()["indexed_files"] == 304)
    assert daemon.holding("note299") == ["shop/299.txt"]


def test_lost_events_ask_for_a_scan(local):
    events = FileEvents(local.workspace)
    events.dispatch(EventsLostEvent(str(local.root)))
    assert events.scan_needed.is_set()


@pytest.mark.full
def test_twenty_thousand_files_at_once(shop):
    daemon = Daemon(shop.root).wait()
    shop.write("shop/first.txt", "ocelot")
    daemon.sees("ocelot", "shop/first.txt")
    (watcher,) = our_processes("watcher")
    watcher.suspend()  # So that the kernel's queue of events overflows.
    for number in range(20_000):
        (shop.root / "shop" / f"{number}.txt").write_text(f"note{number}")
    watcher.resume()
    eventually(lambda: daemon.status()["indexed_files"] == 20_005, seconds=180)
    assert daemon.holding("note19999") == ["shop/19999.txt"]


@pytest.mark.parametrize("folders_at_start", [pytest.param(40, marks=pytest.mark.full), 0])
def test_polling_takes_over_at_the_watch_limit_and_status_says_so(shop, folders_at_start):
    # A user namespace has a limit of its own, so the machine's is left alone.
    limited = ["unshare", "-Ur", "sh", "-c", 'echo 20 > /proc/sys/user/max_inotify_watches && exec "$@"', "-"]
    if not shutil.which("unshare") or subprocess.run([*limited, "true"]).returncode:
        pytest.skip("needs Linux user namespaces")
    for number in range(folders_at_start):
        (shop.root / "shop" / str(number)).mkdir()
    subprocess.run([*limited, VECTR, "start", shop.root], check=True)
    daemon = Daemon(shop.root).wait()
    shop.write("shop/first.txt", "marmot")
    daemon.sees("marmot", "shop/first.txt")
    for number in range(40):
        (shop.root / "shop" / str(number)).mkdir(exist_ok=True)
    eventually(lambda: any("Polling" in warning for warning in daemon.status()["warnings"]))
    shop.write("shop/39/a.py", "ocelot")
    daemon.sees("ocelot", "shop/39/a.py")


def test_files_that_crash_a_parser_are_indexed_by_lines(shop, daemon):
    shop.write("deep.md", ">" * 300 + " ocelot\n")
    shop.write("deep.py", "".join(" " * depth + "if ocelot:\n" for depth in range(600)) + " " * 600 + "x = 'a'\n")
    daemon.sees("ocelot", "deep.md", "deep.py")
    assert daemon.search("refund_invoice")[0]["symbol"] == "refund_invoice"
    assert daemon.status()["warnings"] == ["deep.py is indexed by lines: the parser crashed or hung on it."]


@pytest.mark.parametrize(("exit_code", "blamed"), [(-11, True), (-9, False), (-15, False)])
def test_only_a_fault_blames_the_file_in_hand(shop, local, exit_code, blamed):
    local.scan()
    with ParsingNote(local.index).parsing(3):
        assert blame_file(local.index, os.getpid(), exit_code) == blamed
    assert ([file.id for file in local.catalog.batches.next_batch(0)] == [3]) == blamed


def test_an_edit_goes_ahead_of_the_backlog_and_a_lost_job_comes_back(shop, local):
    queue = JobQueue(local.index)
    local.scan()
    IndexScheduler(local.catalog, queue, workers=2).sweep(can_embed=False)
    shop.write("urgent.py", "ocelot")
    local.scan()
    for _ in range(2):
        IndexScheduler(local.catalog, queue, workers=2).sweep(can_embed=False)
    assert [job.priority for job in queue.live_jobs()] == [Priority.EDIT, Priority.BACKLOG]

    lost = queue.huey.dequeue().args[0]
    IndexScheduler(local.catalog, queue, workers=2).sweep(can_embed=False)
    assert queue.live_jobs()[0] == lost


def test_an_edits_vectors_go_ahead_of_the_others(shop, local):
    queue = JobQueue(local.index)
    scheduler = IndexScheduler(local.sync().catalog, queue, workers=2)
    scheduler.sweep(can_embed=True)
    assert not queue.has_waiting(Priority.EDITED_VECTORS)
    shop.write("urgent.py", function("ocelot"))
    local.sync()
    scheduler.sweep(can_embed=True)
    first, *others = queue.live_jobs()
    assert (first.priority, first.files) == (Priority.EDITED_VECTORS, [local.catalog.files.at("urgent.py").id])
    assert {job.priority for job in others} <= {Priority.VECTORS, Priority.REFERENCES}


def test_a_vector_base_does_not_wait_for_references(shop, local, monkeypatch):
    local.sync()
    monkeypatch.setattr(local.catalog.vectors, "shards_needing_a_base", lambda: [0])
    queue = JobQueue(local.index)
    IndexScheduler(local.catalog, queue, workers=2).sweep(can_embed=False)
    assert [job.kind for job in queue.waiting_jobs()] == [JobKind.BUILD_BASE, JobKind.REFERENCES]


@pytest.mark.full
def test_an_edit_is_found_while_vectors_are_still_pending(repo, model):
    for number in range(600):
        repo.write(
            f"m{number}.py", "".join(function(f"f{number}_{n}", "return " + "a + " * 30 + "1") for n in range(5))
        )
    daemon = Daemon(repo.root).wait().wait("vectors_done")
    repo.write("fresh.py", function("refund_invoice", '"Give the customer their money back."'))
    eventually(lambda: daemon.paths("reimburse purchaser")[:1] == ["fresh.py"])
    status = daemon.status()
    assert status["vectors_done"] < status["vectors_total"] / 2


def test_the_index_route_answers_once_every_file_is_searchable(shop, daemon):
    shop.write("new.py", function("latecomer"))
    assert daemon.call("index", path=".")["indexed_files"] == 5
    parsed = daemon.status()["files_parsed"]
    daemon.call("index", path="README.md", force=True)
    assert daemon.status()["files_parsed"] == parsed + 1


def follows_again(daemon, repo, prefix=""):
    for word, path in (("marmot", "shop/late.py"), ("beaver", "top.py"), ("ocelot", "shop/billing.py")):
        repo.write(path, function(word))
        eventually(lambda: daemon.holding(word) == [prefix + path], 20)  # noqa: B023
    assert not daemon.status()["missing_roots"]


def test_a_root_that_is_deleted_and_cloned_again_is_followed(shop, daemon, tmp_path):
    shop.commit()
    shop.git("clone", "--bare", ".", tmp_path / "origin")
    shutil.rmtree(shop.root)
    assert all_say(daemon, f"{shop.root} is missing")
    assert f"{shop.root} is missing" in command(tmp_path, "status", "--path", shop.root)
    assert "does not exist" in command(tmp_path, "restart", shop.root, code=1)
    eventually(lambda: daemon.status()["indexed_files"] == 0)
    assert not shop.root.exists()
    Repo(tmp_path).git("clone", "origin", shop.root)
    eventually(lambda: daemon.holding("teapots") == ["README.md"], 20)
    follows_again(daemon, shop)


@pytest.mark.full
@pytest.mark.parametrize("is_first_root", [True, False])
def test_a_root_that_is_moved_or_replaced_is_followed(shop, tmp_path, is_first_root):
    shop.commit()
    other, away = Repo(tmp_path / "other"), tmp_path / "away"
    roots, prefix = ([shop.root, other.root], "") if is_first_root else ([other.root, shop.root], "../project/")
    daemon = Daemon(roots[0], "--path", roots[1]).wait()
    daemon.call("remember", content="Teapots ship on Mondays.")
    vectr("memory", "export", cwd=roots[0])
    shop.root.rename(away)
    eventually(lambda: daemon.status()["indexed_files"] == 0, 20)
    assert json.loads(vectr("status", "--path", shop.root, "--json").stdout)["missing_roots"] == [str(shop.root)]
    with contextlib.suppress(VectrError):
        daemon.call("remember", content="Kettles ship on Fridays.")
    vectr("restart", roots[0], code=1 if is_first_root else 0)
    daemon.wait()
    assert not shop.root.exists()

    away.rename(shop.root)
    eventually(lambda: daemon.holding("teapots") == [f"{prefix}README.md"], 20)
    for replace in (lambda: shop.root.rename(tmp_path / "former"), lambda: shutil.rmtree(shop.root)):
        shutil.copytree(shop.root, away)
        replace()
        away.rename(shop.root)
        follows_again(daemon, shop, prefix)
        for path in ("shop/late.py", "top.py", "shop/billing.py"):
            shop.write(path, "")
        daemon.sees("ocelot")


@pytest.mark.full
def test_a_daemon_goes_on_while_git_fails_and_notices_its_recovery(shop):
    shop.write("local.txt", "wombat")
    shop.commit()
    shop.git("rm", "--cached", "local.txt")
    shop.write(".git/info/exclude", "local.txt\n")
    config = (shop.root / ".git/config").read_text()
    shop.write(".git/config", "[not closed\n")
    daemon = Daemon(shop.root).wait()
    (watcher,) = our_processes("watcher")
    follows_again(daemon, shop)
    assert any("bad config" in warning for warning in daemon.status()["warnings"])
    shop.write(".git/config", config)
    daemon.sees("wombat")
    eventually(lambda: daemon.status()["warnings"] == [])
    assert our_processes("watcher") == [watcher]


def test_killed_roles_are_replaced_and_no_file_is_left_unindexed(shop, daemon):
    daemon.call("index", path=".", force=True)
    for process in our_processes("supervisor") + our_processes("worker"):
        process.suspend()
    for number in range(50):
        shop.write(f"pkg/m{number}.py", function(f"f{number}"))
    daemon.wait("watcher_pending_files")
    for role in ("worker", "watcher", "api"):
        for process in our_processes(role):
            process.kill()
    our_processes("supervisor")[0].resume()
    shop.write("late.py", function("latecomer"))
    daemon.sees("latecomer", "late.py")
    eventually(lambda: daemon.status()["indexed_files"] == 55 and daemon.status()["warnings"] == [])


def test_a_subfolder_or_a_link_leads_to_the_running_workspace(shop, daemon, tmp_path):
    (tmp_path / "link").symlink_to(shop.root)
    for place in (shop.root / "web", tmp_path / "link", tmp_path / "link" / "shop"):
        assert json.loads(command(place, "start", "--json", "--no-ide-config"))["pid"] == daemon.facts["pid"]
        assert json.loads(command(tmp_path, "status", "--json", "--path", place))["pid"] == daemon.facts["pid"]
    assert len(json.loads(command(tmp_path, "status", "--all", "--json"))) == 1


def test_an_oversized_body_is_refused(daemon):
    connection = http.client.HTTPConnection("127.0.0.1", daemon.port)
    connection.request("POST", "/v1/search", headers={"Content-Length": str(50 * 2**20)})
    assert connection.getresponse().status == 413
