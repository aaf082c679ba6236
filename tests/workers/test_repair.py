"""A daemon repairs its cache, waits out a full disk, and keeps its log short."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support.damage import HARMS, garble, matrix, remove, repairs
from support.processes import Daemon, eventually, our_processes, vectr
from support.repo import function
from vectr.pipeline.embedding import EmbeddingModel
from vectr.pipeline.errors import VectrError
from vectr.pipeline.index import IndexFolder
from vectr.pipeline.state import StateFolder, cache_root
from vectr.workers.instance import LARGEST_LOG_BYTES, Instance, Launch, kept_port


def in_time(check):
    """A request may be refused while the catalog is being replaced."""

    def attempt():
        with suppress(VectrError):
            return check()

    eventually(attempt, 30)


def test_a_running_daemon_repairs_its_records_and_its_catalog(shop):
    """One case of each of the two matrices below, on one daemon."""
    daemon = Daemon(shop.root).wait()
    check_a_database_is_replaced(shop, daemon, "catalog.sqlite", remove, "running")
    check_records_are_written_again(shop, daemon, garble, "running")


@matrix(
    ["catalog.sqlite", "catalog.sqlite-wal", "queue.sqlite", "queue.sqlite-wal"],
    quick=[],
    # Every start makes a new queue.
    left_out=[("queue.sqlite", "stopped"), ("queue.sqlite-wal", "stopped")],
)
def test_a_damaged_database_is_replaced_and_memory_is_kept(shop, name, harm, when):
    check_a_database_is_replaced(shop, Daemon(shop.root).wait(), name, harm, when)


def check_a_database_is_replaced(shop, daemon, name, harm, when):
    daemon.call("remember", content="Teapots ship on Mondays.")
    if when == "stopped":
        Instance.find(StateFolder.of(shop.root)).stop()  # `vectr stop` would leave no log to harm.
    harm(IndexFolder(StateFolder.of(shop.root)).path / name)
    if when == "stopped":
        daemon = Daemon(shop.root)
    elif harm is remove:  # Other harm may fall on pages that have a newer copy, and then needs no repair.
        in_time(lambda: name.partition(".")[0] in repairs(daemon))
    shop.write("new.py", function("latecomer"))
    in_time(lambda: (daemon.holding("latecomer"), daemon.holding("teapots")) == (["new.py"], ["README.md"]))
    in_time(lambda: (daemon.status()["indexed_files"], daemon.status()["notes_count"]) == (5, 1))


@pytest.mark.full
@pytest.mark.parametrize("harm", HARMS)
def test_lexical_files_that_the_api_has_mapped_are_rebuilt(shop, harm):
    daemon = Daemon(shop.root).wait()
    daemon.sees("teapots", "README.md")
    for file in IndexFolder(StateFolder.of(shop.root)).shard(0).glob("*/*.term"):
        harm(file)
    in_time(lambda: daemon.holding("teapots") == ["README.md"] and "lexical shard 0" in repairs(daemon))


@pytest.mark.full
def test_a_search_with_no_daemon_waits_for_a_damaged_shard(shop):
    vectr("index", shop.root)
    garble(next(IndexFolder(StateFolder.of(shop.root)).shard(0).glob("chunks/*.term")))
    assert "README.md" in vectr("search", "teapots", cwd=shop.root).stdout


@pytest.mark.full
@pytest.mark.parametrize("when", ["running", "stopped"])
def test_a_garbled_model_is_built_again(shop, built_models, hub, when):
    shutil.copytree(built_models, cache_root() / "models")
    daemon, model = Daemon(shop.root).wait("fully_ready"), EmbeddingModel()
    whole = model.checksums()
    if when == "stopped":
        daemon.stop()
    garble(model.graph)
    if when == "stopped":
        daemon = Daemon(shop.root)
    daemon.sees("teapots", "README.md")
    eventually(lambda: "model" in repairs(daemon) and model.manifest() and model.checksums() == whole)
    daemon.wait("fully_ready")


@matrix(["records"], quick=[])
def test_damaged_records_are_written_again_and_the_log_rotates(shop, name, harm, when):
    check_records_are_written_again(shop, Daemon(shop.root).wait(), harm, when)


def check_records_are_written_again(shop, daemon, harm, when):
    state = StateFolder.of(shop.root)
    if when == "stopped":
        daemon.stop()
    with state.log.open("ab") as log:
        log.write(b"x" * LARGEST_LOG_BYTES)
    for file in ("launch.json", "port", "instance.json"):
        harm(state.path / file)
    if when == "stopped":
        daemon = Daemon(shop.root)
    else:
        eventually(lambda: "record of the instance" in repairs(daemon))
    eventually(lambda: Instance.find(state) and Launch.last(state) and kept_port(state) == daemon.port)
    eventually(lambda: state.log.stat().st_size < 10_000)
    assert state.log.with_suffix(".log.1").stat().st_size > LARGEST_LOG_BYTES
    assert state.log.read_text()[:4].isalnum()
    daemon.stop()
    assert not our_processes()


@pytest.mark.full
def test_a_daemon_whose_cache_is_deleted_ends(shop):
    Daemon(shop.root).wait()
    cache_root().rename(cache_root().with_name("trash"))
    eventually(lambda: not our_processes())


@pytest.fixture
def small_disk():
    """The start of a command that runs with the cache on a tmpfs of its own."""
    (disk := Path(os.environ["VECTR_CACHE_DIR"])).mkdir()
    command = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=16m tmpfs "$0" && exec "$@"', disk]
    if not shutil.which("unshare") or subprocess.run([*command, "true"]).returncode:
        pytest.skip("no tmpfs can be mounted here")
    return command


@pytest.mark.full
def test_a_full_disk_is_reported_and_recovered_from(shop, small_disk):
    script = Path(__file__).with_name("full_disk.py")
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(script.parents[1])]))
    command = [*small_disk, sys.executable, "-P", script, shop.root]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=True, timeout=120)
