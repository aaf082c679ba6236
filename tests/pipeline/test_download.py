"""Getting a model, from a stand-in for Hugging Face."""

import contextlib
import hashlib
import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants
from support.endpoint import Endpoint
from support.notes import command
from support.processes import Daemon, eventually, vectr
from support.tiny_model import POOLING, built, write_tiny_model
from vectr.pipeline import settings
from vectr.pipeline.embedding import EmbeddingModel
from vectr.pipeline.embedding.builder import download, optimum_export
from vectr.pipeline.embedding.builder.download import WEIGHTS, fetch_model
from vectr.pipeline.errors import VectrError

# The hub's client reads in chunks of 10 MiB, so it shows no progress within a smaller file.
PADDING = {"head.padding": np.zeros(6_000_000, np.float32)}
needs_progress_hook = pytest.mark.skipif(not download._HAS_PROGRESS_HOOK, reason="this hub client reports no progress")


class Hub(ThreadingHTTPServer):
    """Serves a folder for each revision. `failures` gives some files an HTTP status instead."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), HubHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.revisions = {}
        self.failures = {}
        # While it is clear, a download of the weights stalls half way.
        self.flowing = threading.Event()
        self.flowing.set()


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_headers()

    def do_GET(self):
        contents = self.send_headers()
        half = len(contents) // 2
        with contextlib.suppress(ConnectionError):
            self.wfile.write(contents[:half])
            if self.path.endswith(WEIGHTS):
                self.server.flowing.wait()
            self.wfile.write(contents[half:])

    def send_headers(self):
        """Returns the body that they announce."""
        revision, _, name = self.path.partition("/resolve/")[2].partition("/")
        folder = self.server.revisions.get(revision)
        if name in self.server.failures or not (folder and (folder / name).is_file()):
            self.send_error(self.server.failures.get(name, 404))
            return b""
        contents = (folder / name).read_bytes()
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
        self.send_response(206 if start else 200)
        self.send_header("X-Repo-Commit", "a" * 40 if revision == "main" else revision)
        self.send_header("ETag", hashlib.sha256(contents).hexdigest())
        self.send_header("Content-Length", str(len(contents) - start))
        self.end_headers()
        return contents[start:]

    def log_message(self, *_):
        pass


@pytest.fixture
def fake_hub(tmp_path, monkeypatch):
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        # For the processes that a test starts.
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        # For this process, whose client has read its variables already.
        monkeypatch.setattr(download, "hf_hub_download", partial(download.hf_hub_download, endpoint=server.url))
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield server
        server.flowing.set()
        server.shutdown()


@pytest.fixture
def failing_endpoint():
    with Endpoint(backend=None) as server:
        server.is_down = True
        yield server
        server.shutdown()


@pytest.fixture
def real_files(built_models):
    """The default model's files. Ask for this before `fake_hub`, which hides the cache that has them."""
    return fetch_model(EmbeddingModel().name)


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
    return (fetch_model(name or EmbeddingModel().name) / "config.json").read_text()


def test_the_default_model_stays_the_same_when_its_main_branch_moves(fake_hub, pinned, tmp_path):
    newer = write_tiny_model(tmp_path / "newer", {"norm_eps": 1})
    fake_hub.revisions = {"main": newer, download._PINNED_REVISION: pinned}
    assert fetched_config() == (pinned / "config.json").read_text()


def test_a_mirror_with_only_the_main_branch_serves_and_then_the_cache_alone(fake_hub, pinned, monkeypatch):
    fake_hub.revisions = {"main": pinned}
    assert fetched_config() == (pinned / "config.json").read_text()
    go_offline(monkeypatch)
    assert fetched_config() == (pinned / "config.json").read_text()


@pytest.mark.parametrize("name", ["config.json", POOLING, WEIGHTS])
def test_other_files_under_the_default_models_name_are_refused(fake_hub, pinned, name):
    (pinned / name).write_bytes((pinned / name).read_bytes() + b" ")
    fake_hub.revisions = {"main": pinned}
    with pytest.raises(VectrError, match=f"{name} of .* is not that of revision .*VECTR_EMBED_MODEL="):
        fetched_config()


def test_a_file_that_could_not_be_fetched_is_not_taken_for_absent(fake_hub, tmp_path, monkeypatch):
    prompts = "config_sentence_transformers.json"
    fake_hub.revisions = {"main": write_tiny_model(tmp_path / "tiny", files={prompts: {"prompts": {"query": "q"}}})}
    fake_hub.failures = {prompts: 501}
    with pytest.raises(VectrError, match="could not download"):
        fetched_config("someone/tiny")
    fake_hub.failures = {}
    folder = fetch_model("someone/tiny")
    assert (folder / prompts).exists()
    go_offline(monkeypatch)
    assert fetch_model("someone/tiny") == folder


@needs_progress_hook
def test_a_daemon_shows_a_downloads_progress_and_one_cut_short_is_finished_later(shop, fake_hub, tmp_path, monkeypatch):
    fake_hub.revisions = {"main": write_tiny_model(tmp_path / "tiny", weights=PADDING)}
    fake_hub.flowing.clear()
    monkeypatch.setenv("VECTR_EMBED_MODEL", "someone/tiny")
    daemon = Daemon(shop.root).wait()
    eventually(lambda: "10 of 24 MB" in (daemon.status()["model_progress"] or ""))
    assert "downloading the model" in command(shop.root, "status")
    assert daemon.holding("teapots") == ["README.md"]
    command(shop.root, "stop")
    assert EmbeddingModel().manifest() is None

    fake_hub.flowing.set()
    EmbeddingModel().prepare()
    assert EmbeddingModel().load().embed(["c a t"]).shape == (1, 32)


@pytest.mark.full
def test_a_daemon_finishes_the_default_models_download_after_a_restart(shop, real_files, fake_hub):
    fake_hub.revisions = {"main": real_files}
    fake_hub.flowing.clear()
    daemon = Daemon(shop.root).wait()
    eventually(lambda: list(Path(constants.HF_HUB_CACHE).glob("*/blobs/*.incomplete")))
    daemon.stop()
    assert EmbeddingModel().manifest() is None

    fake_hub.flowing.set()
    daemon = Daemon(shop.root).wait("fully_ready")
    assert daemon.search("reimburse purchaser")[0]["symbol"] == "refund_invoice"


def test_with_no_network_lexical_search_works_and_status_says_why_vectors_are_missing(shop, failing_endpoint):
    daemon = Daemon(shop.root, env={"VECTR_MEMORY_EMBED_URL": failing_endpoint.url}).wait().wait("model_error")
    daemon.call("remember", content="Customers get their money back within a week.")
    assert "503" in eventually(lambda: daemon.status()["memory_model_error"])
    assert daemon.search("refund invoice")[0]["symbol"] == "refund_invoice"
    assert not daemon.status()["fully_ready"]
    assert "could not download" in command(shop.root, "status")
    assert "could not download" in command(shop.root, "index")
    assert "could not download" in daemon.call("search", query="refund")["notice"]


def test_a_local_folder_is_the_same_model_from_any_working_folder(tmp_path, monkeypatch):
    source = write_tiny_model(tmp_path / "tiny")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VECTR_EMBED_MODEL", "tiny")
    assert EmbeddingModel().fingerprint() is None
    assert built(source).fingerprint() == EmbeddingModel().fingerprint()
    assert settings.portable_environment()["VECTR_EMBED_MODEL"] == str(source)


@pytest.mark.full
def test_a_local_folder_can_be_a_daemons_model(shop, real_files):
    done = vectr("index", "--json", shop.root, cwd=real_files.parent, env={"VECTR_EMBED_MODEL": real_files.name})
    assert json.loads(done.stdout)["fully_ready"]


def test_a_model_that_the_builtin_route_cannot_build_names_the_other_route(tmp_path, monkeypatch):
    monkeypatch.setattr(optimum_export, "is_installed", lambda: False)
    for name in ("config.json", "tokenizer.json", WEIGHTS):
        (tmp_path / name).write_text('{"model_type": "bert"}')
    with pytest.raises(VectrError, match="VECTR_EMBED_ROUTE=optimum"):
        built(tmp_path)
