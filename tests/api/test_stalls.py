"""A writer that is stuck, and connections that do nothing, keep nobody else waiting."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack

import pytest
from filelock import FileLock
from support.notes import LocalMemory
from vectr.api.client import Client
from vectr.api.server import HttpServer, connections, create_app
from vectr.memory.store import MOST_STUCK_WRITERS, seconds_left
from vectr.pipeline.errors import VectrError
from waitress import wasyncore

THREADS = MOST_STUCK_WRITERS + 2


@pytest.fixture
def notes(shop, isolated):
    notes = LocalMemory(shop.root).sync()
    notes.remember("Refunds are in cents", kind="directive", anchors=["shop/billing.py"])
    return notes


@pytest.fixture
def client(notes, monkeypatch):
    monkeypatch.setattr(connections, "_MOST_CONNECTIONS", 100)
    listener = socket.create_server(("127.0.0.1", 0))
    server = HttpServer(create_app(notes.service), listener, threads=THREADS)
    loop = threading.Thread(target=server.run, daemon=True)
    loop.start()
    yield Client(listener.getsockname()[1])
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(lambda: wasyncore.close_all(server._map))
    loop.join()


@pytest.fixture
def stuck_writer(notes, monkeypatch):
    monkeypatch.setattr("vectr.memory.store.locks.STUCK_SECONDS", 0.2)
    with FileLock(notes.service.memory().store.folder / "write.lock") as lock:
        yield lock


def test_readers_are_answered_while_more_writers_wait_than_there_are_threads(notes, client, stuck_writer):
    with ThreadPoolExecutor(2 * THREADS) as callers:
        writes = [callers.submit(client.request, "/v1/remember", {"content": f"No. {n}"}) for n in range(2 * THREADS)]
        finished, refused = as_completed(writes), len(writes) - MOST_STUCK_WRITERS
        for _ in range(refused):
            assert "Nothing was saved: another process" in str(next(finished).exception())
        search = {"name": "vectr_search", "arguments": {"query": "refund invoice"}}
        assert "Refunds are in cents" in str(client.request("/mcp/tools/call", search))
        assert client.request("/v1/recall", {"query": "cents"})["note_ids"] == [1]
        assert "cents" in notes.injected("session-start")
        assert sum(write.done() for write in writes) == refused
        stuck_writer.release()
    assert len(notes.stored()) == 1 + MOST_STUCK_WRITERS


def test_a_request_ends_before_its_caller_gives_up(notes, client, stuck_writer):
    with pytest.raises(VectrError, match="Nothing was saved"):
        client.request("/v1/remember", {"content": "Late"}, timeout=2)
    started = time.monotonic()
    notes.http.post("/hook/pre-compact", params={"deadline": time.time() + 0.5}, body='{"session_id": "s"}')
    assert time.monotonic() - started < seconds_left() / 10
    stuck_writer.release()
    assert len(notes.stored()) == 1


@pytest.mark.parametrize("sent", [b"", b"POST /v1/search HTTP/1.1\r\nContent-Length: 99\r\n\r\n{"])
def test_idle_connections_are_dropped_and_a_busy_one_is_not(client, stuck_writer, sent):
    with ExitStack() as stack:
        busy = stack.enter_context(ThreadPoolExecutor(1)).submit(client.request, "/v1/remember", {"content": "Slow"})
        idle = [stack.enter_context(socket.create_connection((client.host, client.port), 30)) for _ in range(220)]
        for connection in idle:
            connection.sendall(sent)
        assert client.request("/v1/health", timeout=30)
        with pytest.raises((ConnectionError, EOFError)):
            if not idle[0].recv(1):
                raise EOFError
        stuck_writer.release()
        assert busy.result()["note_id"] == 2
