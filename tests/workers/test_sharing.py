import json
import os
import pickle
import re
import shutil
import subprocess
import threading
import time
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock

import msgspec
import pytest
import redis
from support.local import LocalIndex
from support.notes import LocalMemory, command
from support.processes import VECTR, Daemon, eventually, our_processes, vectr, vectr_in_process
from support.repo import function
from vectr.pipeline.embedding import VectorCache, cache_files, counts_by_day, pack, write_archive
from vectr.workers import remote
from vectr.workers.instance import Launch, listen
from vectr.workers.remote import RemoteQueue

ROOT = Path(__file__).parents[2]


def forget_vectors():
    shutil.rmtree(cache_files()[0].parent)


def computed(root):
    return LocalIndex(root).sync().embed().status()["vectors_computed"]


def test_an_archive_suits_another_path_and_commit_and_a_bad_one_changes_nothing(shop, model, tmp_path):
    assert computed(shop.root) == 6
    command(shop.root, "cache", "export", archive := tmp_path / "vectors.bin")
    data = archive.read_bytes()
    assert b"shop" not in data
    forget_vectors()
    write_archive(tmp_path / "other", "0" * 16, [(data[-816:-800], data[-800:-32])])
    flipped = data[:100] + bytes([data[100] ^ 1]) + data[101:]
    for bad in (b"", data[:-1], data[:-784], flipped, data + b"x", (tmp_path / "other").read_bytes()):
        (tmp_path / "bad").write_bytes(bad)
        assert "Nothing was imported" in command(tmp_path, "cache", "import", "bad", code=1)
    assert cache_files() == []

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        clone = Path(shutil.copytree(shop.root, tmp_path / "clone"))
        (clone / "new.py").write_text(function("only_here"))
        daemon = Daemon(clone, "--warm-from", f"http://127.0.0.1:{server.server_port}/vectors.bin")
        server.shutdown()
    assert daemon.wait("fully_ready").status()["vectors_computed"] == 1
    assert LocalIndex(shop.root).sync().holding("only_here") == []


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return path


def test_an_archive_is_taken_from_the_zip_of_a_ci_artifact(shop, model, tmp_path):
    assert computed(shop.root) == 6
    command(shop.root, "cache", "export", tmp_path / "vectors.bin")
    data = (tmp_path / "vectors.bin").read_bytes()
    forget_vectors()
    good = zipped(tmp_path / "artifact", {"out/": "", "out/log.txt": "done", "../out/any name": data})
    refused = {
        "holds no file that": zipped(tmp_path / "other.zip", {"vectors.bin": "a log"}),
        "holds no file": zipped(tmp_path / "empty.zip", {}),
        "holds 2 archives": zipped(tmp_path / "two.zip", {"a.bin": data, "b.bin": data}),
        "far more than": zipped(tmp_path / "huge.zip", {"vectors.bin": data + bytes(5_000_000)}),
        "unusual way": zipped(tmp_path / "lzma.zip", {"vectors.bin": data}, zipfile.ZIP_LZMA),
        "was altered": zipped(tmp_path / "short.zip", {"vectors.bin": data[:-1]}),
    }
    for cause, file in refused.items():
        assert cause in command(tmp_path, "cache", "import", file, code=1)
    whole = good.read_bytes()
    misplaced = whole[:-4] + b"\xff" + whole[-3:]
    for damaged in (whole[:4], whole[:-30], misplaced, whole[:2000] + b"x" * 9 + whole[2009:]):
        (tmp_path / "damaged.zip").write_bytes(damaged)
        assert "the zip is cut short, or damaged" in command(tmp_path, "cache", "import", "damaged.zip", code=1)
    assert cache_files() == []

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        assert "6 of them new" in command(
            tmp_path, "cache", "import", f"http://127.0.0.1:{server.server_port}/artifact"
        )
        server.shutdown()
    assert "Imported 6 vectors, 0 of" in command(tmp_path, "cache", "import", good)
    assert not (tmp_path / "out").exists() and not (tmp_path.parent / "out").exists()


@pytest.mark.full
def test_a_run_that_is_cut_short_goes_on_and_new_file_times_cost_nothing(shop, model):
    def index(*flags):
        return json.loads(vectr("index", "--json", *flags, cwd=shop.root).stdout)

    assert not index("--time-limit", "0.01")["fully_ready"] and not our_processes()
    assert index()["fully_ready"]
    shutil.copytree(shop.root.rename(shop.root.with_name("former")), shop.root, copy_function=shutil.copy)
    again = index()
    assert (again["files_parsed"], again["vectors_computed"], again["fully_ready"]) == (0, 0, True)


def test_a_run_ends_at_its_time_limit(shop, model):
    done = vectr_in_process("index", "--json", "--time-limit", "0.01", cwd=shop.root)
    assert not json.loads(done.stdout)["fully_ready"]
    assert not our_processes()


def test_pruning_takes_gone_folders_and_the_least_used_vectors_and_no_memory(shop, model, tmp_path):
    (gone := tmp_path / "gone").mkdir()
    (gone / "a.py").write_text(function("old"))
    with mock.patch("time.time", return_value=time.time() - 9 * 86_400):
        computed(gone)
    computed(shop.root)
    LocalMemory(gone).remember("Kept")
    for root in (gone, shop.root):
        Launch([str(root)]).save()
    moved = gone.rename(tmp_path / "moved")
    assert "folder is gone" in command(tmp_path, "cache", "status") and "Would" in command(
        tmp_path, "cache", "prune", "--dry-run"
    )
    size = next(
        each["bytes"]
        for each in json.loads(command(tmp_path, "cache", "status", "--json"))
        if each["kind"] == "vectors"
    )
    assert "the 1 least used" in command(tmp_path, "cache", "prune", "--max-size", size * 0.95)
    assert str(gone) not in command(tmp_path, "cache", "status")
    assert list(counts_by_day(VectorCache(model.fingerprint()).path).values()) == [6]
    assert LocalMemory(moved).recalled() == [1]


def test_cached_results_never_outlive_their_source(shop, monkeypatch):
    monkeypatch.setenv("VECTR_PROACTIVE_CACHE", "1")
    notes = LocalMemory(shop.root).sync()
    assert notes.search("teapots") == notes.search("teapots")
    shop.write("README.md", "Sells teapots and kettles.")
    assert notes.search("teapots")[0]["stale"]
    assert "kettles" in notes.sync().search("teapots")[0]["content"]
    for expected in ([1], [2, 1]):
        notes.remember(f"teapots {len(expected)}")
        assert notes.recalled("teapots") == notes.recalled("teapots") == expected
    figures = notes.status()["artifact_cache"]
    assert (figures["hits"], figures["misses"], figures["est_tokens_saved"] > 0) == (3, 5, True)


@pytest.fixture
def broker(tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("needs redis-server")
    with listen([]) as spare:
        port = spare.getsockname()[1]
    arguments = ["redis-server", "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE) as server:
        next(line for line in server.stdout if b"Ready to accept" in line)
        server.url = f"redis://127.0.0.1:{port}"
        yield server
        server.kill()


def test_the_feeder_publishes_a_remote_workers_vectors_and_outlasts_redis(shop, model, local, broker, monkeypatch):
    backend = model.load()
    worker = RemoteQueue(broker.url, model.fingerprint(), lambda texts: list(map(pack, backend.embed(texts))))
    worker.announce("worker", "one", "the-model")

    class FinishedError(Exception):
        pass

    def between_rounds(_seconds):
        status = local.status()
        if broker.poll() is not None:
            assert "Redis" in "".join(status["warnings"]) and status["remote_workers"] == 0
            raise FinishedError
        assert status["remote_workers"] == 1
        while worker.huey.pending_count():
            worker.huey.execute(worker.huey.dequeue())
        if status["vectors_done"] == status["vectors_total"]:
            broker.kill()
            broker.wait()

    monkeypatch.setattr(remote, "time", mock.Mock(wraps=time, sleep=between_rounds))
    with pytest.raises(FinishedError):
        remote.RemoteFeeder(local.sync().index, broker.url).feed_for_ever()
    assert local.status()["vectors_computed"] == 6


def test_a_pickle_on_the_remote_queue_is_not_loaded(broker):
    queue = RemoteQueue(broker.url, "f" * 16)
    queue.huey.storage.enqueue(pickle.dumps(["harmless"]))
    with pytest.raises(msgspec.DecodeError):
        queue.huey.dequeue()


@pytest.mark.full
def test_a_remote_worker_helps_and_nothing_is_lost_when_it_and_redis_die(repo, model, broker, tmp_path):
    for number in range(96):
        repo.write(f"m{number}.py", "".join(function(f"f{number}_{each}") for each in range(5)))
    daemon = Daemon(repo.root, "--queue", broker.url, "--no-ide-config", env={"VECTR_WORKERS": "1"}).wait()
    (local,) = our_processes("worker")
    local.suspend()
    client, pending = redis.Redis.from_url(broker.url), f"huey.redis.vectr{model.fingerprint()}"
    client.lpush(pending, f"cos\nsystem\n(S'touch {tmp_path}/ran'\ntR.")
    arguments = [VECTR, "run", "worker", "--queue", broker.url]
    with subprocess.Popen(
        arguments, cwd=tmp_path, env=os.environ | {"VECTR_WORKERS": "1"}, stderr=subprocess.PIPE
    ) as remote_worker:
        try:
            before = daemon.status()["vectors_done"]
            eventually(lambda: daemon.status()["vectors_done"] > before and daemon.status()["remote_workers"] == 1)
        finally:
            remote_worker.kill()
    assert not (tmp_path / "ran").exists()
    broker.kill()
    eventually(lambda: "Redis" in "".join(daemon.status()["warnings"]))
    local.resume()
    assert daemon.wait("fully_ready").status()["vectors_done"] == 480


def test_a_worker_with_another_model_is_refused(model, broker, tmp_path):
    RemoteQueue(broker.url, "f" * 16).announce("daemon", "d", "other-model")
    assert "other-model" in vectr("run", "worker", "--queue", broker.url, cwd=tmp_path, code=1).stderr


@pytest.mark.full
def test_the_images_command_serves_with_a_key(shop):
    arguments = json.loads(re.search(r"^CMD (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1])
    here = {"/workspace": str(shop.root), "0.0.0.0": "127.0.0.2", "8765": os.environ["VECTR_PORT"]}
    with subprocess.Popen(
        [VECTR, *(here.get(each, each) for each in arguments)], env=os.environ | {"VECTR_API_KEY": "k"}
    ) as server:
        try:
            eventually(lambda: our_processes("worker"))
            key = {"VECTR_API_KEY": "k"}
            eventually(lambda: "teapots" in vectr("search", "teapots", cwd=shop.root, env=key, code=mock.ANY).stdout)
        finally:
            server.terminate()
    eventually(lambda: not our_processes())
