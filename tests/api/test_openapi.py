import os
import subprocess
import sys

import jsonschema
import pytest
from support.processes import Daemon
from vectr.api import registry


def test_the_description_fits_the_routes(shop, local):
    described = local.sync().http.get("/v1/openapi.json").json
    listed = {(method.upper(), route) for route, methods in described["paths"].items() for method in methods}
    assert listed == {(each.method, each.path) for each in registry.operations() if each.method}

    def is_valid(value, part):
        schema = part["content"]["application/json"]["schema"] | {"components": described["components"]}
        return jsonschema.Draft202012Validator(schema).is_valid(value)

    search = described["paths"]["/v1/search"]["post"]
    for body, outcome in (({"query": "refund"}, "200"), ({"query": "refund", "n_results": 0}, "default")):
        assert is_valid(body, search["requestBody"]) == (outcome == "200")
        reply = local.http.post("/v1/search", json=body).json
        assert [each for each in ("200", "default") if is_valid(reply, search["responses"][each])] == [outcome]


@pytest.mark.full
def test_schemathesis_finds_no_fault(shop, model, tmp_path):
    shop.commit()
    daemon = Daemon(shop.root, "--no-ide-config").wait("fully_ready")
    daemon.call("remember", content="Refunds go through the ledger.", anchors=["shop/billing.py"])
    # The API takes near misses on purpose, so the checks that it refuses all that the description does are left out.
    checks = "not_a_server_error,content_type_conformance,response_schema_conformance"
    options = f"""--checks {checks} --max-time 60 --request-timeout 10 --max-redirects 0 --seed 1 --no-color
        --phases coverage,fuzzing --max-examples 25 --suppress-health-check all --warnings off --continue-on-failure"""
    url = f"http://127.0.0.1:{daemon.port}/v1/openapi.json"
    done = subprocess.run(
        [sys.executable, "-m", "schemathesis.cli", "run", url, *options.split()],
        cwd=tmp_path,
        env=os.environ | {"no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    with open(daemon.facts["logs"]) as log:
        assert "Traceback" not in log.read()
