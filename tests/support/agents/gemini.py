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

    def environment(self):
        ours = {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": self.stand_in.url}
        # Or it would start a second Node, only to give it more memory.
        return super().environment() | ours | {"GEMINI_CLI_NO_RELAUNCH": "true"}

    def _command(self, prompt, flags):
        return [self.program, "-m", "gemini-2.5-flash", "-p", prompt, "--approval-mode", "yolo", *flags]

    def _is_side_request(self, request):
        return ":streamGenerateContent" not in request.path

    def _reply(self, request, call, number):
        if ":countTokens" in request.path:
            return {"totalTokens": 100}
        part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": LAST_WORDS}
        reply = {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
        }
        return reply if self._is_side_request(request) else [reply]
