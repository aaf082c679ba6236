"""The official conformance suite. Its other scenarios need its own tools, or prompts and resources."""

import json
import os
import shutil
import subprocess

import pytest
from support.processes import Daemon

SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
# npm's settings and cache are in the user's own home.
HOME = os.path.expanduser("~")
SHARED = ["tools-list", "dns-rebinding-protection", "server-sse-multiple-streams"]
SCENARIOS = {
    "2025-11-25": [*SHARED, "server-initialize", "server-session-lifecycle", "ping"],
    "2026-07-28": [*SHARED, "server-stateless", "http-header-validation", "caching"],
}
NOT_FOR_US = {
    # These call the suite's diagnostic tools.
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
    # These list what Vectr does not declare.
    "sep-2549-prompts-list-caching-hints",
    "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints",
}


@pytest.mark.full
@pytest.mark.parametrize("version", SCENARIOS)
def test_conformance(shop, tmp_path, version):
    if not (shutil.which("node") and shutil.which("npx")):
        pytest.skip("the conformance suite needs node and npx on the PATH")
    node = subprocess.run(["node", "--version"], capture_output=True, text=True, check=True).stdout.strip()
    if int(node.lstrip("v").partition(".")[0]) < 22:
        pytest.skip(f"the conformance suite needs Node 22, and the PATH has {node}")

    url, results = Daemon(shop.root, "--no-ide-config").wait().url, tmp_path / "results"
    done = subprocess.run(
        ["npx", "--yes", SUITE, "server", "--url", url, "--suite", "all", "--spec-version", version, "-o", results],
        cwd=tmp_path,
        env=os.environ | {"HOME": HOME},
        capture_output=True,
        text=True,
        timeout=300,
    )
    for scenario in SCENARIOS[version]:
        reports = list(results.glob(f"server-{scenario}-2*/checks.json"))
        assert reports, f"{scenario} did not run: {done.stderr}"
        checks = [each for each in json.loads(reports[0].read_text()) if each["id"] not in NOT_FOR_US]
        assert [each for each in checks if each["status"] in ("FAILURE", "WARNING")] == []
        assert any(each["status"] == "SUCCESS" for each in checks), scenario
