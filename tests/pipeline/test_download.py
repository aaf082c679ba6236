"""Getting the model, from a stand-in for the hub that serves the real files."""

import hashlib
import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants
from support.processes import Daemon, eventually, vectr
from support.tiny_model import POOLING, write_tiny_model
from vectr.pipeline.embedding import ModelFolder
from vectr.pipeline.embedding.builder import download
from vectr.pipeline.embedding.builder.download import WEIGHTS, fetch_model
from vectr.pipeline.errors import VectrError


@pytest.fixture
def source(built_models):
    return fetch_model(ModelFolder().name)


@pytest.fixture
def stalling_hub(source, monkeypatch):
    """It stops half way through the weights until the event is set."""
    resume = threading.Event()

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = source / self.path.partition("/resolve/")[2].partition("/")[2]
            if not file.is_file():
                return self.send_error(404)
            start = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
            self.send_response(206 if start else 200)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", hashlib.sha256(str(file).encode()).hexdigest())
            self.send_header("Content-Length", str(file.stat().st_size - start))
            self.end_headers()
            return file.read_bytes()[start:] if self.command == "GET" else None

        def do_GET(self):
            data = self.do_HEAD() or b""
            self.wfile.write(data[: len(data) // 2])
            if not self.path.endswith(WEIGHTS) or resume.is_set():
                self.wfile.write(data[len(data) // 2 :])
            else:
                resume.wait()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield resume
        resume.set()
        server.shutdown()


class SmallHub(ThreadingHTTPServer):
    """Serves a folder for each revision. `failures` gives some files an HTTP status instead."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), SmallHubHandler)
        self.revisions, self.failures = {}, {}


class SmallHubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        revision, _, name = self.path.partition("/resolve/")[2].partition("/")
        folder = self.server.revisions.get(revision)
        if name in self.server.failures or not (folder and (folder / name).is_file()):
            return self.send_error(self.server.failures.get(name, 404))
        contents = (folder / name).read_bytes()
        self.send_response(200)
        self.send_header("X-Repo-Commit", "a" * 40 if revision == "main" else revision)
        self.send_header("ETag", hashlib.sha256(contents).hexdigest())
        self.send_header("Content-Length", str(len(contents)))
        self.end_headers()
        return contents

    def do_GET(self):
        self.wfile.write(self.do_HEAD() or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def small_hub(tmp_path, monkeypatch):
    """For this process, whose client has read its variables already."""
    with SmallHub() as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(download, "hf_hub_download", partial(download.hf_hub_download, endpoint=url))
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield server
        server.shutdown()


@pytest.fixture
def pinned(tmp_path, monkeypatch):
    """A tiny model's files take the place of the default model's."""
    folder = write_tiny_model(tmp_path / "pinned", files={"sentence_bert_config.json": {}})
    hashes = {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in download._PINNED_SHA256}
    monkeypatch.setattr(download, "_PINNED_SHA256", hashes)
    return folder


def go_offline(monkeypatch):
    monkeypatch.setattr(download, "hf_hub_download", partial(download.hf_hub_download, local_files_only=True))


def fetched_config(name=None):
    return (fetch_model(name or ModelFolder().name) / "config.json").read_text()


def test_the_default_model_stays_the_same_when_its_main_branch_moves(small_hub, pinned, tmp_path):
    newer = write_tiny_model(tmp_path / "newer", {"norm_eps": 1})
    small_hub.revisions = {"main": newer, download._PINNED_REVISION: pinned}
    assert fetched_config() == (pinned / "config.json").read_text()


def test_a_mirror_with_only_the_main_branch_serves_and_then_the_cache_alone(small_hub, pinned, monkeypatch):
    small_hub.revisions = {"main": pinned}
    assert fetched_config() == (pinned / "config.json").read_text()
    go_offline(monkeypatch)
    assert fetched_config() == (pinned / "config.json").read_text()


@pytest.mark.parametrize("name", ["config.json", POOLING, WEIGHTS])
def test_other_files_under_the_default_models_name_are_refused(small_hub, pinned, name):
    (pinned / name).write_bytes((pinned / name).read_bytes() + b" ")
    small_hub.revisions = {"main": pinned}
    with pytest.raises(VectrError, match=f"{name} of .* is not that of revision .*VECTR_EMBED_MODEL="):
        fetched_config()


def test_a_file_that_could_not_be_fetched_is_not_taken_for_absent(small_hub, tmp_path, monkeypatch):
    prompts = "config_sentence_transformers.json"
    small_hub.revisions = {"main": write_tiny_model(tmp_path / "tiny", files={prompts: {"prompts": {"query": "q"}}})}
    small_hub.failures = {prompts: 501}
    with pytest.raises(VectrError, match="could not download"):
        fetched_config("someone/tiny")
    small_hub.failures = {}
    folder = fetch_model("someone/tiny")
    assert (folder / prompts).exists()
    go_offline(monkeypatch)
    assert fetch_model("someone/tiny") == folder


def test_a_download_shows_progress_and_survives_being_cut_short(shop, stalling_hub):
    daemon = Daemon(shop.root).wait()
    eventually(lambda: "of 95 MB" in (daemon.status()["model_progress"] or ""))
    assert "downloading the model" in vectr("status", cwd=shop.root).stdout
    assert daemon.holding("teapots") == ["README.md"]
    daemon.stop()
    assert ModelFolder().manifest() is None

    stalling_hub.set()
    daemon = Daemon(shop.root).wait("fully_ready")
    assert daemon.search("reimburse purchaser")[0]["symbol"] == "refund_invoice"


def test_with_no_network_words_work_and_status_says_why_vectors_are_missing(shop):
    daemon = Daemon(shop.root).wait().wait("model_error")
    assert daemon.search("refund invoice")[0]["symbol"] == "refund_invoice"
    assert not daemon.status()["fully_ready"]
    assert "could not download" in vectr("status", cwd=shop.root).stdout
    assert "could not download" in daemon.call("search", query="refund")["notice"]


def test_a_local_folder_can_be_the_model(shop, source):
    done = vectr("index", "--json", shop.root, cwd=source.parent, env={"VECTR_EMBED_MODEL": source.name})
    assert json.loads(done.stdout)["fully_ready"]


def test_a_model_that_the_builtin_route_cannot_build_names_the_other_route(shop, tmp_path):
    for name in ("config.json", "tokenizer.json", WEIGHTS):
        (tmp_path / name).write_text('{"model_type": "bert"}')
    assert "VECTR_EMBED_ROUTE=optimum" in vectr("index", shop.root, env={"VECTR_EMBED_MODEL": str(tmp_path)}).stderr
