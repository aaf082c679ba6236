"""Doing what an editor does with the files that `vectr start` writes: running its MCP entry, and its hooks."""

import itertools
import json
import os
import subprocess
from pathlib import Path

from .processes import VECTR


def environment_without_vectr(**more):
    """This process's environment, with `vectr` off the PATH."""
    folders = [folder for folder in os.get_exec_path() if not Path(folder, Path(VECTR).name).exists()]
    return os.environ | {"PATH": os.pathsep.join(folders)} | more


def hook_commands(file):
    groups = [group for groups in json.loads(file.read_text())["hooks"].values() for group in groups]
    return [hook["command"] for group in groups for hook in group.get("hooks", [group])]


def run_hook(root, name, cwd, shell="sh", env=None, **payload):
    """Run one of Claude Code's hooks as it is written in the root, from `cwd`. Returns all that it printed."""
    line = next(each for each in hook_commands(root / ".claude/settings.local.json") if f" {name} " in each)
    data = json.dumps({"session_id": "s", "cwd": str(cwd), **payload})
    environment = environment_without_vectr(**(env or {}))
    done = subprocess.run([shell, "-c", line], input=data, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


class Conversation:
    """A connection to the server that the root's .mcp.json names, started in `cwd`."""

    def __init__(self, root, cwd=None):
        self.root = root
        entry = json.loads((root / ".mcp.json").read_text())["mcpServers"]["vectr"]
        self.server = subprocess.Popen(
            [entry["command"], *entry["args"]],
            cwd=cwd or root,
            env=environment_without_vectr(**entry["env"]),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self._ids = itertools.count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.communicate(timeout=60)

    def request(self, method, **params):
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        print(json.dumps(message), file=self.server.stdin, flush=True)
        return json.loads(self.server.stdout.readline())["result"]

    def call(self, tool, from_folder=None, **arguments):
        """A tool's text. With `from_folder`, the hook before the call says that the agent is there."""
        call_id = f"toolu_{next(self._ids)}"
        if from_folder:
            name = f"mcp__vectr__{tool}"
            run_hook(self.root, "pre-tool-use", from_folder, tool_name=name, tool_input=arguments, tool_use_id=call_id)
        result = self.request("tools/call", name=tool, arguments=arguments, _meta={"claudecode/toolUseId": call_id})
        return result["content"][0]["text"]
