"""Gemini CLI, and the Gemini API."""

import json

from .agent import DUMMY_KEY, LAST_WORDS, Agent, ToolCall

_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}


class GeminiCli(Agent):
    name = "gemini"
    resume_flags = ("--resume", "latest")

    def __init__(self, modules, network):
        super().__init__(modules, network)
        self.program = modules / ".bin/gemini"
        (self.home / ".gemini").mkdir(exist_ok=True)
        (self.home / ".gemini/settings.json").write_text(json.dumps(_SETTINGS))

    def approve(self, root):
        file = self.home / ".gemini/trustedFolders.json"
        trusted = json.loads(file.read_text()) if file.exists() else {}
        file.write_text(json.dumps(trusted | {str(root): "TRUST_FOLDER"}))

    def call(self, tool, **arguments):
        return ToolCall(f"mcp_vectr_{tool}", arguments)

    def shell(self, command):
        return ToolCall("run_shell_command", {"command": command})

    def read(self, file):
        return ToolCall("read_file", {"file_path": str(file)})

    def edit(self, file, old_line, new_line):
        change = {"old_string": old_line, "new_string": new_line, "instruction": "Change the line."}
        return ToolCall("replace", {"file_path": str(file), **change})

    def delegate(self, prompt):
        return [ToolCall("invoke_agent", {"agent_name": "generalist", "prompt": prompt})]

    def compact(self, cwd):
        """With `-p` it compresses, and then gives the model the command as a prompt."""
        self.run("Begin", self.shell("seq 900"), self.shell("seq 3"), cwd=cwd)
        run = self.run("/compress", cwd=cwd, flags=self.resume_flags)
        return run.side_requests[0], run.last

    def environment(self):
        ours = {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": self.stand_in.url}
        # Or it would start a second Node, only to give it more memory.
        return super().environment() | ours | {"GEMINI_CLI_NO_RELAUNCH": "true"}

    def _command(self, prompt, flags):
        return [self.program, "-m", "gemini-2.5-flash", "-p", prompt, "--approval-mode", "yolo", *flags]

    def _is_side_request(self, request):
        return ":streamGenerateContent" not in request.path

    def _is_subagents(self, request):
        tools = [tool for group in request.body.get("tools", []) for tool in group["functionDeclarations"]]
        return any(tool["name"] == "complete_task" for tool in tools)

    def _reply(self, request, call, number):
        if not call and self._is_subagents(request):
            call = ToolCall("complete_task", {"result": {"response": LAST_WORDS}})
        if ":countTokens" in request.path:
            return {"totalTokens": 100}
        part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": LAST_WORDS}
        reply = {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
        }
        return reply if self._is_side_request(request) else [reply]
