"""Installing the agents' programs from npm."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

VERSIONS = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@openai/codex": "0.177.3",
    "@google/gemini-cli": "0.72.0",
}
OLDEST_NODE = 20
# Read before any test replaces HOME, where npm's settings and cache are.
_USERS_ENVIRONMENT = dict(os.environ)
_FOLDER = Path(os.environ.get("TEST_AGENTS_DIR") or Path.home() / ".cache/vectr-test-agents")


def install_programs():
    """The `node_modules` that holds the three programs. Later runs reuse it; `TEST_AGENTS_DIR` says where it is."""
    if not (shutil.which("node") and shutil.which("npm")):
        pytest.skip("the agents need node and npm on the PATH")
    node = subprocess.run(["node", "--version"], capture_output=True, text=True, check=True).stdout.strip()
    if int(node.lstrip("v").partition(".")[0]) < OLDEST_NODE:
        pytest.skip(f"the agents need Node {OLDEST_NODE}, and the PATH has {node}")

    modules = _FOLDER / "node_modules"
    _FOLDER.mkdir(parents=True, exist_ok=True)
    with FileLock(_FOLDER / "install.lock"):
        if any(_installed_version(modules / package) != version for package, version in VERSIONS.items()):
            flags = ["--prefix", _FOLDER, "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]
            packages = [f"{package}@{version}" for package, version in VERSIONS.items()]
            subprocess.run(["npm", "install", *flags, *packages], env=_USERS_ENVIRONMENT, check=True, timeout=900)
    return modules


def _installed_version(package):
    manifest = package / "package.json"
    return json.loads(manifest.read_text())["version"] if manifest.exists() else None
