"""Codex, and the Responses API."""

import json
import subprocess

import tomlkit

from .agent import DUMMY_KEY, LAST_WORDS, Agent, ToolCall

_ONLINE_FEATURES = (
    "api_key_model_discovery",
    "apps",
    "daemon_auto_start",
    "daemon_updates",
    "model_catalog_lookup",
    "plugins",
    "remote_plugin",
)


class Codex(Agent):
    name = "codex"

    def __init__(self, modules, network):
        super().__init__(modules, network)
        self.program = modules / ".bin/codex"
        # What the stand-in says that each request cost. Codex compacts by it.
        self.input_tokens = 100
        self._settings = self.home / ".codex/config.toml"
        self._settings.parent.mkdir(exist_ok=True)
        provider = {
            "name": "stand-in",
            "base_url": f"{self.stand_in.url}/v1",
            "env_key": "KEY",
            "wire_api": "responses",
        }
        self.configure(
            model_provider="stand-in",
            model_providers={"stand-in": provider},
            check_for_update_on_startup=False,
            analytics={"enabled": False},
            feedback={"enabled": False},
            otel={"metrics_exporter": "none"},
            features=dict.fromkeys(_ONLINE_FEATURES, False),
        )

    def configure(self, **settings):
        """Add to the user's config.toml. A table is merged with the one that is there."""
        config = tomlkit.loads(self._settings.read_text()).unwrap() if self._settings.exists() else {}
        for key, value in settings.items():
            config[key] = config.get(key, {}) | value if isinstance(value, dict) else value
        self._settings.write_text(tomlkit.dumps(config))

    def approve(self, root):
        self.trust_project(root)
        self.trust_hooks(root)

    def trust_project(self, root):
        self.configure(projects={str(root): {"trust_level": "trusted"}})

    def trust_hooks(self, root):
        """Write what "Trust all and continue" does."""
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self.hooks(root)}
        self.configure(hooks={"state": state})

    def hooks(self, root):
        """The hooks that Codex finds for this folder, as it describes them to its own interface."""
        messages = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(root)]}},
        ]
        command = self.network.command(self.program, "app-server")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=root, env=self.environment(), **pipes) as server:
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            reply = next(message for message in map(json.loads, server.stdout) if message.get("id") == 2)
        return reply["result"]["data"][0]["hooks"]

    def call(self, tool, **arguments):
        return self._script(f"mcp__vectr__{tool}", arguments)

    def shell(self, command):
        return self._script("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000})

    def read(self, file):
        return self.shell(f"cat {file}")

    def edit(self, file, old_line, new_line):
        patch = f"*** Begin Patch\n*** Update File: {file}\n@@\n-{old_line}\n+{new_line}\n*** End Patch"
        return self._script("apply_patch", patch)

    def environment(self):
        return super().environment() | {"KEY": DUMMY_KEY}

    def _script(self, tool, argument):
        """Codex's model calls tools from JavaScript."""
        return ToolCall("exec", f"text(await tools.{tool}({json.dumps(argument)}))")

    def _command(self, prompt, flags):
        return [self.program, "exec", "--skip-git-repo-check", "--sandbox", "workspace-write", *flags, prompt]

    def _is_side_request(self, request):
        return False

    def _reply(self, request, call, number):
        if call:
            item = {"type": "custom_tool_call", "namespace": "functions", "name": call.name, "input": call.arguments}
            item["call_id"] = f"call_{number}"
        else:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": LAST_WORDS}]}
        usage = {"input_tokens": self.input_tokens, "output_tokens": 10, "total_tokens": self.input_tokens + 10}
        return [
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
        ]
