"""Getting the model, from a stand-in for the hub that serves the real files."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.processes import Daemon, eventually, vectr
from vectr.pipeline.embedding.download import WEIGHTS, fetch_model
from vectr.pipeline.embedding.model_folder import ModelFolder


@pytest.fixture
def source(built_models):
    return fetch_model(ModelFolder().name, lambda *_: None)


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
