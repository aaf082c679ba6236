"""Vectr's commands among an editor's hooks, and in git's post-commit hook."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...api.editors import Hook, HookConfig
from ...pipeline import jsonc
from ...pipeline.workspace import Files, Git
from .user_file import UserFile, value_at

# Commands of earlier releases have no flags.
_OUR_COMMAND = re.compile(r"vectr hook [a-z-]+(?: --editor [a-z0-9-]+(?: --json)?)?")
_SHEBANG = "#!/bin/sh\n"
_OUR_GIT_LINES = re.compile(
    r"^(?:# vectr-(?:start|end)|(?>[^#\n]*\bvectr hook post-commit\b)[^;\n]*+)\r?(?:\n|\Z)", re.MULTILINE
)


class _Installed(NamedTuple):
    """One of our commands in a file, and the keys whose removal takes it out."""

    hook: Hook
    keys: list[jsonc.Key]


class HookFile:
    """An editor's hook file. Methods raise ValueError, with the cause, for a file best left alone."""

    def __init__(self, editor: str, config: HookConfig, files: Files, root: Path) -> None:
        self.path = root / config.file
        self._editor = editor
        self._config = config
        self._files = files

    def installed(self) -> list[Hook]:
        """Our hooks that the file has, whichever release wrote them."""
        return [each.hook for each in _find_installed(UserFile(self._files, self.path).parse())]

    def add(self) -> bool:
        """Make our hooks those that the editor declares, and return whether the file changed.

        A command that is already there stays as it is, since an editor may ask the user to trust each new one.
        """
        file = UserFile(self._files, self.path)
        present = [each.hook for each in _find_installed(file.parse())]
        text = _without_hooks(file.text, keeping=self._config.events)
        for key, value in self._config.required.items():
            if key not in jsonc.loads(text):
                text = jsonc.assign(text, [key], value)
        for hook in self._config.events:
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

    def _entry(self, hook: Hook) -> dict[str, Any]:
        line = f"vectr hook {hook.name} --editor {self._editor}"
        if self._config.dialect.requires_json:
            line += " --json"
        command = {"command": line, "timeout": self._config.timeout}
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        if self._config.is_flat:
            return command | matcher
        return matcher | {"hooks": [{"type": "command", **command}]}


def _find_installed(config: Any) -> Iterator[_Installed]:
    for event, groups in value_at(config, ["hooks"], dict).items():
        for position, group in enumerate(_as_list(groups)):
            if not isinstance(group, dict):
                continue
            commands = _as_list(group.get("hooks", [group]))
            for place, command in enumerate(commands):
                if not (isinstance(command, dict) and _OUR_COMMAND.fullmatch(str(command.get("command")))):
                    continue
                keys: list[jsonc.Key] = ["hooks", event, position]
                if len(commands) > 1:  # The group stays, for the others.
                    keys += ["hooks", place]
                yield _Installed(Hook(event, command["command"].split()[2], group.get("matcher") or ""), keys)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _without_hooks(text: str, keeping: tuple[Hook, ...] = ()) -> str:
    """The text without our hooks, but for one of each that is to be kept."""
    while unwanted := _last_unwanted(text, keeping):
        text = jsonc.remove(text, unwanted.keys)
    return text


def _last_unwanted(text: str, keeping: tuple[Hook, ...]) -> _Installed | None:
    # Of two alike the later stays: an earlier release appended it, not knowing ours, and would do so again.
    not_yet_seen = list(keeping)
    for installed in reversed(list(_find_installed(jsonc.loads(text)))):
        if installed.hook not in not_yet_seen:
            return installed
        not_yet_seen.remove(installed.hook)
    return None


class SharedHooksError(ValueError):
    """Other repositories use the same folder of git hooks."""


class GitHook:
    """A repository's post-commit script, whose command leaves a note of each commit."""

    COMMAND = "(vectr hook post-commit >/dev/null 2>&1 &)"

    def __init__(self, root: Path) -> None:
        self._root = root

    def script(self) -> UserFile | None:
        """The script, or None outside git. Raises SharedHooksError if it is other repositories' too."""
        top = Git(self._root).top_folder()
        if top is None:
            return None
        found = Git(self._root).output("rev-parse", "--git-common-dir", "--git-path", "hooks/post-commit").splitlines()
        git_folder = Path(os.path.realpath(self._root / found[0]))
        path = self._root / found[-1]
        files = Files(top, git_folder)
        real = files.real_path(path)
        if not (real.is_relative_to(top) or real.is_relative_to(git_folder)):
            raise SharedHooksError(f"other repositories share the folder of {path}")
        return UserFile(files, Path(os.path.normpath(path)))

    def add(self) -> Path | None:
        """Add our command, and return the script's path if it changed."""
        file = self.script()
        if file is None or "vectr hook post-commit" in file.text:
            return None
        first, _, rest = (file.text or _SHEBANG).partition("\n")
        if not re.match(r"#!.*\b(?:ba|da|z)?sh\b", first):
            raise ValueError("it is not a shell script")
        # At the top, since a script may end in `exit` or `exec`.
        file.save(f"{first}\n# vectr-start\n{self.COMMAND}\n# vectr-end\n{rest}")
        if not file.text:
            file.files.make_executable(file.path)
        return file.path

    def remove(self) -> Path | None:
        """Remove our command, and return the script's path if it changed."""
        file = self.script()
        if file is None or "# vectr-start" not in file.text:
            return None
        return file.path if file.save_or_delete(_OUR_GIT_LINES.sub("", file.text), _SHEBANG) else None
