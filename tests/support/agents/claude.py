"""Claude Code, and the Messages API."""

import json

from .agent import DUMMY_KEY, LAST_WORDS, Agent, ToolCall

_SWITCHES = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
)


class ClaudeCode(Agent):
    name = "claude"
    resume_flags = ("--continue",)

    def approve(self, root):
        """With `-p` it asks for none."""

    def call(self, tool, **arguments):
        return ToolCall(f"mcp__vectr__{tool}", arguments)

    def load_tool(self, tool):
        """The step that loads a deferred tool."""
        return ToolCall("ToolSearch", {"query": f"select:mcp__vectr__{tool}"})

    def shell(self, command):
        return ToolCall("Bash", {"command": command})

    def read(self, file):
        return ToolCall("Read", {"file_path": str(file)})

    def edit(self, file, old_line, new_line):
        return ToolCall("Edit", {"file_path": str(file), "old_string": old_line, "new_string": new_line})

    def delegate(self, prompt):
        return [ToolCall("Agent", {"description": "Help", "prompt": prompt, "subagent_type": "general-purpose"})]

    def compact(self, cwd):
        self.run("Begin", cwd=cwd)
        summarizing = self.run("/compact", cwd=cwd, flags=self.resume_flags)
        return summarizing.last, self.run("Go on", cwd=cwd, flags=self.resume_flags).first

    def environment(self):
        ours = {"ANTHROPIC_BASE_URL": self.stand_in.url, "ANTHROPIC_API_KEY": DUMMY_KEY}
        # Or on a loaded machine it would begin before the server has started.
        ours |= {"MCP_CONNECTION_NONBLOCKING": "0", "MCP_CONNECT_TIMEOUT_MS": "30000"}
        return super().environment() | dict.fromkeys(_SWITCHES, "1") | ours

    @property
    def program(self):
        # The package's install script, which is not run, would link to this.
        return min(self.modules.glob("@anthropic-ai/claude-code-linux-*/claude"))

    def _command(self, prompt, flags):
        permissions = ["--allowedTools", "Read,Edit,Bash,PowerShell,mcp__vectr", "--permission-mode", "default"]
        return [self.program, "-p", prompt, *permissions, *flags]

    def _is_side_request(self, request):
        return "count_tokens" in request.path or not request.body.get("tools")

    def _is_subagents(self, request):
        return "x-claude-code-agent-id" in request.headers

    def _reply(self, request, call, number):
        usage = {"input_tokens": 100, "output_tokens": 10}
        if "count_tokens" in request.path:
            return {"input_tokens": 100}
        if call:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": call.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": LAST_WORDS}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": request.body["model"]}
        return [
            {"type": "message_start", "message": message | {"content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]
