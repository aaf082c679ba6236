import pytest
from vectr.api import registry

BAD_BODIES = [b"{", b"[]", b"5", b"\xff\xfe", b'{"query": "\\ud800"}', b"[" * 10_000, b'{"query":' * 10_000]
ROUTES = ["/v1/search", "/v1/fetch", "/v1/index", "/mcp", "/mcp/tools/call"]
JSON = {"Content-Type": "application/json"}
META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


def rpc(local, method, params=None, headers=None, request_id=0):
    message = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
    return local.http.post("/mcp", json=message, headers=headers)


def test_malformed_bodies_get_a_client_error(local):
    for route in {*ROUTES, *(each.path for each in registry.operations() if each.method == "POST")}:
        statuses = {local.http.post(route, body=body, headers=JSON).status_code for body in BAD_BODIES}
        assert statuses <= {400, 422}, route


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "http://localhost.example.com"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "example.com:8765"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"X-Vectr-Workspace": "another"}, 421),
    ],
)
def test_foreign_callers_are_refused_with_nothing_done(shop, local, headers, status):
    local.sync()
    for route in ROUTES:
        reply = local.http.post(route, body=b'{"force": true, "wait": false}', headers=JSON | headers)
        assert reply.status_code == status
        assert "access-control-allow-origin" not in reply.headers
    assert local.status()["searchable"]


def test_localhost_pages_get_cors_headers(local):
    origin = {"Origin": "http://localhost:3000"}
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type"}
    preflight = local.http.options("/v1/search", headers=origin | asking)
    assert (preflight.status_code, preflight.headers["access-control-allow-headers"]) == (200, "content-type")
    assert local.http.get("/v1/health", headers=origin).headers["access-control-allow-origin"] == origin["Origin"]


def test_health_and_unknown_routes(local):
    assert local.call("health") == {"status": "ok", "embed_model": local.index.model.name, "last_indexed": "never"}
    assert local.http.get("/v1/nothing").json["detail"]["error"] == "not_found"
    assert local.http.get("/v1/search").status_code == 405


@pytest.mark.parametrize(("asked", "agreed"), [("2024-11-05", "2024-11-05"), ("1999-01-01", "2025-11-25")])
def test_the_handshake_agrees_on_a_version(local, asked, agreed):
    reply = rpc(local, "initialize", {"protocolVersion": asked})
    assert (reply.json["id"], reply.json["result"]["protocolVersion"]) == (0, agreed)
    assert reply.headers["mcp-session-id"]


def test_handshake_era_details(local):
    notified = local.http.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"})
    assert (notified.status_code, notified.content) == (202, b"")
    unknown = rpc(local, "resources/list")
    assert (unknown.status_code, unknown.json["error"]["code"]) == (200, -32601)
    assert rpc(local, "tools/call", {}).json["error"]["code"] == -32602
    assert rpc(local, "tools/call", {"name": "nothing"}).json["result"]["isError"]
    assert rpc(local, "ping", headers={"MCP-Protocol-Version": "1999-01-01"}).status_code == 400
    batch = [{"jsonrpc": "2.0", "id": "a", "method": "ping"}, {"jsonrpc": "2.0", "method": "notifications/x"}]
    assert local.http.post("/mcp", json=batch).json == [{"jsonrpc": "2.0", "id": "a", "result": {}}]
    assert local.http.get("/mcp", headers={"Accept": "text/event-stream"}).status_code == 405
    assert local.http.get("/mcp").json["name"] == "vectr"


@pytest.mark.parametrize(
    ("method", "meta", "headers", "status", "code"),
    [
        ("tools/list", {}, {}, 400, -32602),
        ("tools/list", META, {"Mcp-Method": "ping"}, 400, -32020),
        ("tools/call", META, {"Mcp-Name": "vectr_fetch"}, 400, -32020),
        ("tools/list", META | {next(iter(META)): "2099-01-01"}, {"MCP-Protocol-Version": "2099-01-01"}, 400, -32022),
        ("ping", META, {}, 404, -32601),
        ("tools/call", META, {"Mcp-Name": "=?base64?dmVjdHJfc3RhdHVz?="}, 200, None),
    ],
)
def test_stateless_era_faults(local, method, meta, headers, status, code):
    sent = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": method} | headers
    reply = rpc(local, method, {"_meta": meta, "name": "vectr_status"}, sent)
    assert (reply.status_code, reply.json.get("error", {}).get("code")) == (status, code)
