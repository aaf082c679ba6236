import importlib
import json
import subprocess
import time
from types import SimpleNamespace
from unittest import mock

import falcon.testing
import httpx2
import pytest
from support.notes import LocalMemory, command, on_disk
from support.processes import VECTR, Daemon, our_processes
from vectr.api.client import Client
from vectr.api.proxy import Injector, Relay
from vectr.memory.replays import load_replays, save_replays
from vectr.workers import listen

from benchmarks.model_api import ModelApi

KEY = "sk-ant-never-stored"
TOOLS = [{"name": "Read", "input_schema": {"type": "object"}}]


@pytest.fixture
def api():
    with ModelApi() as server:
        yield server
        server.shutdown()


def sdk():
    """Anthropic's SDK. It takes seconds to import, which only the runner of these tests should pay."""
    return importlib.import_module("anthropic")


def start_proxy(root, upstream, *flags):
    """Returns the process, and the URL that it has printed."""
    with listen([]) as spare:
        port = spare.getsockname()[1]
    arguments = [VECTR, "proxy", f"--port={port}", f"--upstream={upstream}", *flags]
    process = subprocess.Popen(arguments, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    return process, process.stdout.readline().strip().partition("=")[2]


class Agent:
    """Like a real one, it never sees what is added, and moves its cache mark to its newest block."""

    def __init__(self, url, session="s"):
        self.url = url
        self.session = session
        self.messages = []

    def send(self, *blocks):
        self.messages.append({"role": "user", "content": list(blocks)})
        marked = [*self.messages[:-1], {"role": "user", "content": [*blocks[:-1], blocks[-1] | {"cache_control": {}}]}]
        headers = {"x-claude-code-session-id": self.session}
        client = sdk().Anthropic(api_key=KEY, base_url=self.url, max_retries=0, default_headers=headers)
        with client.messages.stream(model="m", max_tokens=9, tools=TOOLS, messages=marked) as stream:
            reply = stream.get_final_message()
        content = [block.model_dump(exclude_none=True) for block in reply.content]
        self.messages.append({"role": "assistant", "content": content})
        return reply.usage.cache_read_input_tokens

    def say(self, text):
        return self.send({"type": "text", "text": text})

    def read(self, path):
        self.messages[-1]["content"].append({"type": "tool_use", "id": "t", "name": "Read", "input": {"path": path}})
        return self.send({"type": "tool_result", "tool_use_id": "t", "content": "text"})


def test_a_note_is_added_once_and_replayed_whatever_happens(shop, api, monkeypatch):
    monkeypatch.setenv("VECTR_ENCRYPT_KEY", "passphrase")
    monkeypatch.setenv("VECTR_PROACTIVE_PROXY_INJECT_BUDGET_MS", "3000")
    daemon = Daemon(shop.root, "--memory-only", "--no-ide-config")
    daemon.call("remember", content="Round once per invoice", kind="gotcha", anchors=["shop/billing.py"])
    process, url = start_proxy(shop.root, api.url)
    agent = Agent(url)
    assert [agent.say("Fix the refund"), agent.read("shop/billing.py"), agent.read("shop/billing.py")] == [0, 1, 5]
    last = json.loads(api.received[-1][2])["messages"]
    assert last[2]["content"][1]["text"].startswith("[vectr memory") and len(last[4]["content"]) == 1

    daemon.call("forget", note_id=1)
    daemon.stop()
    process.kill()
    logged = process.communicate()[1]
    _, agent.url = start_proxy(shop.root, api.url, "--no-inject")
    agent.session = "resumed"
    assert agent.say("Thanks") == 10
    sdk().Anthropic(api_key=KEY, base_url=agent.url).messages.count_tokens(
        model="m", tools=TOOLS, messages=agent.messages[:3]
    )
    assert [body.count(b"Round once") for _, _, body in api.received] == [0, 1, 1, 1, 1]
    assert KEY not in logged and KEY.encode() not in on_disk() and b"Round once" not in on_disk()

    agent.url = api.url
    with pytest.raises(sdk().BadRequestError, match="different conversation"):
        agent.say("And with no proxy?")


def test_a_daemon_that_does_not_answer_in_time_uses_up_no_note(shop, monkeypatch):
    monkeypatch.setenv("VECTR_PROACTIVE_PROXY_INJECT_BUDGET_MS", "50")
    notes = LocalMemory(shop.root)
    notes.remember("Round once", kind="gotcha", anchors=["shop/billing.py"])
    messages = [
        {"role": "user", "content": "Fix it"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "input": {"path": "shop/billing.py"}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "text"}]},
    ]

    def forwarded(daemon):
        injector = Injector(lambda: notes.service.memory().store, lambda: daemon, adds_notes=True)
        body = json.dumps({"tools": TOOLS, "messages": messages}).encode()
        return injector.inject(body, "s", only_counts_tokens=False), injector.metrics

    with listen([]) as silent:
        body, metrics = forwarded(Client(silent.getsockname()[1]))
    assert b"Round once" not in body
    assert metrics["failed_open"] == 1

    messages += [{"role": "assistant", "content": "Done."}, {"role": "user", "content": "Go on"}]
    body, _ = forwarded(SimpleNamespace(request=lambda _, arguments, timeout: notes.call("proactive", **arguments)))
    assert body.count(b"Round once") == 1


@pytest.mark.parametrize(
    ("roles", "position"),
    [("user system", 0), ("user system system", 0), ("user assistant system", None), ("system", None)],
)
def test_system_messages_at_the_end_are_passed_over(shop, roles, position):
    notes = LocalMemory(shop.root)
    notes.remember("Round once", kind="operational", triggers=[{"event": "prompt-submit"}])
    daemon = SimpleNamespace(request=lambda _, arguments, timeout: notes.call("proactive", **arguments))
    injector = Injector(lambda: notes.service.memory().store, lambda: daemon, adds_notes=True)
    body = json.dumps({"tools": TOOLS, "messages": [{"role": role, "content": "Hello"} for role in roles.split()]})
    messages = json.loads(injector.inject(body.encode(), "s", only_counts_tokens=False))["messages"]
    assert next((number for number, each in enumerate(messages) if "Round once" in str(each)), None) == position


@pytest.mark.full
def test_a_stalled_daemon_delays_a_request_only_briefly_and_uses_up_nothing(shop, api):
    Daemon(shop.root, "--memory-only", "--no-ide-config").call(
        "remember", content="Round once", kind="gotcha", anchors=["shop/billing.py"]
    )
    agent = Agent(start_proxy(shop.root, api.url)[1])
    agent.say("Fix it")
    (server,) = our_processes("api")
    server.suspend()
    agent.read("shop/billing.py")
    assert b"Round once" not in api.received[-1][2]
    server.resume()
    for _ in range(3):
        agent.say("Go on")
    assert api.received[-1][2].count(b"Round once") == 1


def test_everything_passes_as_it_is_and_at_once(repo, api, monkeypatch):
    monkeypatch.setenv("VECTR_PROACTIVE_RESPONSE_CACHE", "1")
    process, url = start_proxy(repo.root, api.url)
    body = b'{ "stream": true, "new": 1.0,"messages": [{"role": "user", "content": "\\ud83d"}]}'
    headers = {"x-api-key": KEY, "anthropic-beta": "a,b"}
    target = f"{url}/v1/messages?beta=true&q=%2F"
    api.may_go_on.clear()
    with httpx2.stream("POST", target, content=body, headers=headers) as reply:
        pieces = reply.iter_raw()
        first = next(pieces)
        api.may_go_on.set()
        assert first + b"".join(pieces) == api.sent != first
    path, received, data = api.received[0]
    assert (path, data, received["x-api-key"], received["anthropic-beta"]) == (target[len(url) :], body, KEY, "a,b")

    assert httpx2.post(target, content=body, headers=headers).content == api.sent and len(api.received) == 1
    with pytest.raises(httpx2.RemoteProtocolError):
        httpx2.post(target, content=body, headers={"x-api-key": "another", "X-Break": "1"})
    for odd in (b"{", b"[]", b'{"messages": [7]}', b'{"messages": [{"role": "user", "content": [1]}]}'):
        assert (httpx2.post(target, content=odd).status_code, api.received[-1][2]) == (400, odd)
    busy = httpx2.get(f"{url}/v1/models")
    assert (busy.status_code, busy.headers["retry-after"], busy.headers["request-id"]) == (529, "7", "req_1")
    assert httpx2.get(f"{url}/v1/models", headers={"Origin": "https://example.com"}).status_code == 403
    assert httpx2.get(f"{url}/__vectr_proxy/health").json()["metrics"]["cache_hits"] == 1
    process.terminate()
    assert "Traceback" not in process.communicate()[1]


def test_an_upstream_that_is_down_is_reported_in_the_model_apis_shape():
    with listen([]) as closed:
        upstream = f"http://127.0.0.1:{closed.getsockname()[1]}"
    app = falcon.App()
    app.add_sink(Relay(upstream, Injector(mock.Mock(), mock.Mock(), adds_notes=True)).answer)
    reply = falcon.testing.simulate_post(
        app,
        "/v1/messages",
        body=b"{}",
        host="127.0.0.1",
        remote_addr="127.0.0.1",
        extras={"REQUEST_URI": "/v1/messages"},
    )
    assert (reply.status_code, reply.json["error"]["type"]) == (502, "api_error")


def test_the_proxy_listens_only_on_loopback(repo):
    assert "only on loopback" in command(repo.root, "proxy", "--host", "0.0.0.0", code=1)


def test_replays_are_each_sessions_own_and_expire(repo):
    store = LocalMemory(repo.root).service.memory().store
    save_replays(store, {"opening": "first"}, "a")
    assert save_replays(store, {"opening": "late"}, "a") == {"opening": "first"}
    save_replays(store, {"opening": ""}, "b")
    assert [load_replays(store, ["opening"], each)["opening"] for each in "abc"] == [
        ("first", True),
        ("", True),
        ("", False),
    ]
    with mock.patch("time.time", return_value=time.time() + 15 * 86_400):
        LocalMemory(repo.root).service.memory()
    assert load_replays(store, ["opening"], "a") == {}
