"""Vectr's commands among an editor's hooks."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from ...api.editors import Hook, HookConfig
from ...pipeline import jsonc
from ...pipeline.workspace import Files
from .launcher import hook_command
from .user_file import UserFile, as_list, value_at

# Earlier releases wrote a bare `vectr`, at first with no flags, and users have put its path in front.
_OUR_COMMAND = re.compile(
    r"(?:git -c alias\.vectr=\S++ -c include\.path=\S++ |cmd /c call )?"
    r"""(?P<program>"[^"]*+"|'[^']*+'|[^\s"']++)(?P<module> -P -m vectr\.cli)?"""
    r" hook (?P<name>[a-z-]++)(?: --editor [a-z0-9-]++(?: --json)?)?"
)

# A command of the user's that runs one of ours, as `uv run vectr hook NAME` does.
_WRAPPED_COMMAND = re.compile(r"""\bvectr(?:\.exe)?["']? hook (?P<name>[a-z-]++)""")


class _Installed(NamedTuple):
    """One of our commands in a file, and the keys whose removal takes it out."""

    hook: Hook
    keys: list[jsonc.Key]
    command: str
    # The keys that lead to the command's text.
    command_keys: list[jsonc.Key]


class HookFile:
    """An editor's hook file. Methods raise ValueError, with the cause, for a file best left alone."""

    def __init__(self, editor: str, config: HookConfig, files: Files, root: Path) -> None:
        self.path = root / config.file
        self._editor = editor
        self._config = config
        self._files = files
        # The file in which earlier releases put these hooks, if that is another.
        self.former = None
        if config.former_file:
            self.former = HookFile(editor, config._replace(file=config.former_file, former_file=""), files, root)

    def installed(self) -> list[Hook]:
        """Our hooks that the editor has, whichever release wrote them."""
        return [each.hook for each in self._find()] + self._in_former_file() + self._run_by_user()

    def is_outdated(self) -> bool:
        """Whether any of them has another command, or is in another file, than would be written now."""
        return bool(self._in_former_file()) or any(each.command != self._command(each.hook) for each in self._find())

    def add(self) -> bool:
        """Make our hooks those that the editor declares, and return whether the file changed.

        One that is already there keeps its place and its other keys. One that the user's own command runs is left out.
        """
        file = UserFile(self._files, self.path)
        present = [each.hook for each in _find_installed(file.parse())]
        run_by_user = self._run_by_user()
        wanted = tuple(hook for hook in self._config.events if hook not in run_by_user)
        text = _without_hooks(file.text, keeping=wanted)
        for installed in list(_find_installed(jsonc.loads(text))):
            if installed.command != self._command(installed.hook):
                text = jsonc.assign(text, installed.command_keys, self._command(installed.hook))
        for key, value in self._config.required.items():
            if key not in jsonc.loads(text):
                text = jsonc.assign(text, [key], value)
        for hook in wanted:
            if hook not in present:
                count = len(value_at(jsonc.loads(text), ["hooks", hook.event], list))
                text = jsonc.assign(text, ["hooks", hook.event, count], self._entry(hook))
        return file.save(text)

    def remove(self) -> bool:
        """Remove all of our hooks, and return whether the file changed."""
        file = UserFile(self._files, self.path)
        file.parse()
        return file.save_or_delete(_without_hooks(file.text), json.dumps(self._config.required))

    def snippet(self) -> str:
        """Our hooks as text that a user can paste."""
        by_event: dict[str, list[dict[str, Any]]] = {}
        for hook in self._config.events:
            by_event.setdefault(hook.event, []).append(self._entry(hook))
        return json.dumps({"hooks": by_event})

    def _find(self) -> list[_Installed]:
        return list(_find_installed(UserFile(self._files, self.path).parse()))

    def _in_former_file(self) -> list[Hook]:
        with contextlib.suppress(ValueError, OSError):  # The editor runs none from a file that it cannot read.
            return [each.hook for each in self.former._find()] if self.former else []
        return []

    def _run_by_user(self) -> list[Hook]:
        """The hooks that a command of the user's runs, in either file."""
        hooks = []
        for file in filter(None, (self, self.former)):
            with contextlib.suppress(ValueError, OSError):
                found = _find_installed(UserFile(self._files, file.path).parse(), _wrapped_hook_name)
                hooks += [each.hook for each in found if each.hook in self._config.events]
        return hooks

    def _command(self, hook: Hook) -> str:
        flags = ["--json"] if self._config.dialect.requires_json else []
        return hook_command(hook.name, "--editor", self._editor, *flags)

    def _entry(self, hook: Hook) -> dict[str, Any]:
        command = {"command": self._command(hook), "timeout": self._config.timeout}
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        if self._config.is_flat:
            return command | matcher
        return matcher | {"hooks": [{"type": "command", **command}]}


def _hook_name(command: str) -> Any:
    """The hook that a command of ours runs. None for any other command."""
    found = _OUR_COMMAND.fullmatch(command)
    is_ours = found and (found["module"] or PureWindowsPath(found["program"].strip("\"'")).stem == "vectr")
    return found["name"] if found and is_ours else None


def _wrapped_hook_name(command: str) -> Any:
    """The hook that a command of the user's runs. None for any other command."""
    found = _WRAPPED_COMMAND.search(command)
    return found["name"] if found and _hook_name(command) is None else None


def _find_installed(config: Any, hook_name: Callable[[str], Any] = _hook_name) -> Iterator[_Installed]:
    for event, groups in value_at(config, ["hooks"], dict).items():
        for position, group in enumerate(as_list(groups)):
            if not isinstance(group, dict):
                continue
            commands = as_list(group.get("hooks", [group]))
            for place, command in enumerate(commands):
                name = hook_name(str(command.get("command"))) if isinstance(command, dict) else None
                if name is None:
                    continue
                group_keys: list[jsonc.Key] = ["hooks", event, position]
                own_keys = [*group_keys, "hooks", place] if "hooks" in group else group_keys
                yield _Installed(
                    Hook(event, name, group.get("matcher") or ""),
                    keys=own_keys if len(commands) > 1 else group_keys,  # The group stays if it has others.
                    command=command["command"],
                    command_keys=[*own_keys, "command"],
                )


def _without_hooks(text: str, keeping: tuple[Hook, ...] = ()) -> str:
    """The text without our hooks, but for one of each that is to be kept."""
    while unwanted := _first_unwanted(text, keeping):
        text = jsonc.remove(text, unwanted.keys)
    return text


def _first_unwanted(text: str, keeping: tuple[Hook, ...]) -> _Installed | None:
    not_yet_seen = list(keeping)
    for installed in _find_installed(jsonc.loads(text)):
        if installed.hook not in not_yet_seen:
            return installed
        not_yet_seen.remove(installed.hook)
    return None
