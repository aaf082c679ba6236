"""Codex, and the Responses API."""

import json
import subprocess

import tomlkit

from .agent import DUMMY_KEY, LAST_WORDS, Agent, ToolCall

_USUAL_INPUT_TOKENS = 100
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
    resume_flags = ("resume", "--last")

    def __init__(self, modules, network):
        super().__init__(modules, network)
        self.program = modules / ".bin/codex"
        # What the stand-in's next reply says that its request cost. Codex compacts by it.
        self._input_tokens = _USUAL_INPUT_TOKENS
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
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen(command, cwd=root, env=self.environment(), **pipes) as server:
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            reply = next(message for message in map(json.loads, server.stdout) if message.get("id") == 2)
        return reply["result"]["data"][0]["hooks"]

    def call(self, tool, **arguments):
        return self._script(f"mcp__vectr__{tool}", arguments, shown=".content[0].text")

    def shell(self, command):
        return self._script("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000})

    def read(self, file):
        return self.shell(f"cat {file}")

    def edit(self, file, old_line, new_line):
        patch = f"*** Begin Patch\n*** Update File: {file}\n@@\n-{old_line}\n+{new_line}\n*** End Patch"
        return self._script("apply_patch", patch)

    def delegate(self, prompt):
        spawn = ToolCall("spawn_agent", {"task_name": "help", "message": prompt, "fork_turns": "none"})
        return [spawn, ToolCall("wait_agent", {"timeout_ms": 120_000})]

    def compact(self, cwd):
        def fill_the_context():
            self._input_tokens = 90_000
            return self.shell("true")

        run = self.run("Begin", fill_the_context, cwd=cwd, flags=["-c", "model_auto_compact_token_limit=50000"])
        return run.side_requests[0], run.last

    def environment(self):
        return super().environment() | {"KEY": DUMMY_KEY}

    def _script(self, tool, argument, shown=""):
        """Codex's model calls tools from JavaScript."""
        return ToolCall("exec", f"text((await tools.{tool}({json.dumps(argument)})){shown})")

    def _command(self, prompt, flags):
        return [self.program, "exec", "--skip-git-repo-check", "--sandbox", "workspace-write", *flags, prompt]

    def _is_side_request(self, request):
        return _turn_metadata(request)["request_kind"] != "turn"

    def _is_subagents(self, request):
        return _turn_metadata(request)["agent_name"] != "/root"

    def _reply(self, request, call, number):
        if call and call.name != "exec":
            item = {"type": "function_call", "namespace": "collaboration", "name": call.name}
            item |= {"arguments": json.dumps(call.arguments), "call_id": f"call_{number}"}
        elif call:
            item = {"type": "custom_tool_call", "namespace": "functions", "name": call.name, "input": call.arguments}
            item["call_id"] = f"call_{number}"
        else:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": LAST_WORDS}]}
        usage = {"input_tokens": self._input_tokens, "output_tokens": 10, "total_tokens": self._input_tokens + 10}
        self._input_tokens = _USUAL_INPUT_TOKENS
        return [
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
        ]


def _turn_metadata(request):
    return json.loads(request.headers["x-codex-turn-metadata"])
