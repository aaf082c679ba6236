"""Our hooks among an editor's. Codex trusts a hook by its hash, so no command holds a port or a version."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...pipeline.workspace import jsonc
from .user_file import UserFile, value_at

_OURS = re.compile(r"vectr hook [a-z-]+")


class Hooks(NamedTuple):
    file: str
    # Each is the editor's event, our hook's name, and a matcher.
    events: tuple[tuple[str, str, str], ...]
    timeout: int = 10
    # Its hooks stand in no groups.
    is_flat: bool = False

    def entry(self, name: str, matcher: str) -> dict[str, Any]:
        command, matching = {"command": f"vectr hook {name}", "timeout": self.timeout}, {"matcher": matcher}
        matching = matching if matcher else {}
        return command | matching if self.is_flat else matching | {"hooks": [{"type": "command", **command}]}


_SHARED = (
    ("SessionStart", "session-start", ""),
    ("SubagentStart", "subagent-start", ""),
    ("UserPromptSubmit", "user-prompt-submit", ""),
    ("PreCompact", "pre-compact", ""),
)
_OUR_TOOLS = ("PreToolUse", "pre-tool-use", "mcp__vectr__.*")
HOOKS = {
    "claude": Hooks(
        ".claude/settings.json",
        (
            *_SHARED,
            ("PreToolUse", "pre-tool-use", "Read|Edit|Write|MultiEdit|NotebookEdit|Bash"),
            _OUR_TOOLS,
            ("PostToolUse", "post-tool-use", "Bash|Edit|Write|MultiEdit"),
            ("PostToolUseFailure", "post-tool-use", "Bash"),
        ),
    ),
    "codex": Hooks(
        ".codex/hooks.json",
        (
            *_SHARED,
            ("PreToolUse", "pre-tool-use", "^(Bash|apply_patch)$"),
            _OUR_TOOLS,
            ("PostToolUse", "post-tool-use", "^(Bash|apply_patch)$"),
        ),
    ),
    "gemini": Hooks(
        ".gemini/settings.json",
        (
            ("SessionStart", "session-start", ""),
            ("BeforeAgent", "user-prompt-submit", ""),
            ("BeforeTool", "pre-tool-use", "mcp_vectr_.*"),
            ("AfterTool", "post-tool-use", "^(read_file|read_many_files|write_file|replace|run_shell_command)$"),
            ("PreCompress", "pre-compact", ""),
        ),
        timeout=10_000,
    ),
    # In Cursor, a hook before a tool blocks it if its reply is amiss.
    "cursor": Hooks(
        ".cursor/hooks.json",
        (
            ("sessionStart", "session-start", ""),
            ("postToolUse", "post-tool-use", ""),
            ("postToolUseFailure", "post-tool-use", "Shell"),
            ("preCompact", "pre-compact", ""),
        ),
        is_flat=True,
    ),
}


class Installed(NamedTuple):
    event: str
    name: str
    matcher: str
    keys: list[jsonc.Key]


def installed_hooks(config: Any) -> Iterator[Installed]:
    def is_ours(hook: Any) -> bool:
        return isinstance(hook, dict) and bool(_OURS.fullmatch(str(hook.get("command"))))

    for event, groups in value_at(config, ["hooks"], dict).items():
        for position, group in enumerate(groups if isinstance(groups, list) else []):
            inner = group.get("hooks", [group]) if isinstance(group, dict) else []
            for place, hook in enumerate(inner if isinstance(inner, list) else []):
                if is_ours(hook):
                    keys = ["hooks", event, position, *(["hooks", place] if len(inner) > 1 else [])]
                    yield Installed(event, hook["command"].split()[2], group.get("matcher") or "", keys)


def add_hooks(hooks: Hooks, file: UserFile) -> bool:
    present = [each[:3] for each in installed_hooks(file.parsed())]
    text = _without(file.text, keeping=hooks.events)
    if hooks.is_flat and "version" not in jsonc.loads(text):
        text = jsonc.assign(text, ["version"], 1)
    for event, name, matcher in (each for each in hooks.events if each not in present):
        count = len(value_at(jsonc.loads(text), ["hooks", event], list))
        text = jsonc.assign(text, ["hooks", event, count], hooks.entry(name, matcher))
    return file.save(text)


def remove_hooks(hooks: Hooks, file: UserFile) -> bool:
    file.parsed()
    return file.save_rest(_without(file.text), '{"version":1}' if hooks.is_flat else "{}")


def _without(text: str, keeping: tuple[tuple[str, str, str], ...] = ()) -> str:
    while unwanted := [each for each in installed_hooks(jsonc.loads(text)) if each[:3] not in keeping]:
        text = jsonc.remove(text, unwanted[-1].keys)
    return text
