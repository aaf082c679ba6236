"""Changes reach search by themselves."""

import os
import shutil
import subprocess

import pytest
from support.graph import located
from support.processes import VECTR, Daemon, eventually, our_processes
from support.repo import Repo, function
from vectr.pipeline.index import Urgency
from vectr.workers.jobs import JobQueue, Priority
from vectr.workers.scheduler import IndexScheduler
from vectr.workers.supervisor import ParsingNote, blame_file


@pytest.mark.parametrize("in_git", [True, False])
def test_edits_deletions_and_moves(shop, tmp_path, in_git):
    (shop.root / "empty").mkdir()
    if in_git:
        shop.commit()
    daemon = Daemon(shop.root).wait()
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


def test_branch_switches_and_ignore_rules(shop):
    shop.commit()
    shop.git("checkout", "-b", "feature")
    shop.write("README.md", "Sells kettles.\n")
    shop.write("feature/new.py", "ocelot")
    shop.commit()
    daemon = Daemon(shop.root).wait()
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
    subprocess.run([VECTR, "restart"], cwd=other.root, check=True)
    other.write("a.py", "ocelot")
    daemon.sees("ocelot", "../other/a.py")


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


@pytest.mark.parametrize("folders_at_start", [40, 0])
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


def test_files_that_crash_a_parser_are_indexed_by_lines(shop):
    shop.write("deep.md", ">" * 300 + " ocelot\n")
    shop.write("deep.py", "".join(" " * depth + "if ocelot:\n" for depth in range(600)) + " " * 600 + "x = 'a'\n")
    daemon = Daemon(shop.root).wait()
    assert daemon.holding("ocelot") == ["deep.md", "deep.py"]
    assert daemon.search("refund_invoice")[0]["symbol"] == "refund_invoice"
    assert daemon.status()["warnings"] == ["deep.py is indexed by lines: the parser crashed or hung on it."]


@pytest.mark.parametrize(("exit_code", "blamed"), [(-11, True), (-9, False), (-15, False)])
def test_only_a_fault_blames_the_file_in_hand(shop, local, exit_code, blamed):
    local.scan()
    with ParsingNote(local.index).parsing(3):
        assert blame_file(local.index, os.getpid(), exit_code) == blamed
    assert (local.catalog.pending.next_batch(Urgency.BACKLOG, 0) == [3]) == blamed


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


def test_an_edit_is_found_while_vectors_are_still_pending(repo, model):
    for number in range(60):
        repo.write(
            f"m{number}.py", "".join(function(f"f{number}_{n}", "return " + "a + " * 30 + "1") for n in range(50))
        )
    daemon = Daemon(repo.root).wait().wait("vectors_done")
    repo.write("fresh.py", function("refund_invoice", '"Give the customer their money back."'))
    eventually(lambda: daemon.paths("reimburse purchaser")[:1] == ["fresh.py"])
    status = daemon.status()
    assert status["vectors_done"] < status["vectors_total"] / 2


def test_the_index_route_answers_once_every_file_is_searchable(shop):
    daemon = Daemon(shop.root)
    assert daemon.call("index", path=".")["indexed_files"] == 4
    parsed = daemon.status()["files_parsed"]
    daemon.call("index", path="README.md", force=True)
    assert daemon.status()["files_parsed"] == parsed + 1
