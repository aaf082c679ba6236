"""Deciding which files of a root get our parts, and taking those parts out again."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ...pipeline.workspace import Files, GitError
from ..output import notify
from . import git_hook, guidance
from .hooks import HOOKS, add_hooks, remove_hooks
from .known import EDITORS, Editor
from .merging import Server, add_entry, current_entry, remove_entry, snippet
from .user_file import UserFile

# It returns whether the file changed.
_Change = Callable[[UserFile], bool]


@dataclass
class Configuring:
    files: Files
    root: Path
    changed: list[str] = field(default_factory=list)

    def add(self, server: Server, style: str, named: Sequence[str], only_named: bool, all_hooks: bool) -> None:
        # Hooks come first, since their folders are signs of an editor.
        hooked = [] if only_named or style == "search-only" else ["claude"]
        for name in dict.fromkeys([*hooked, *(each for each in HOOKS if all_hooks and (each in named or not named))]):
            hooks = HOOKS[name]
            entries = json.dumps({event: [hooks.entry(*rest)] for event, *rest in hooks.events})
            self._change_file(hooks.file, partial(add_hooks, hooks), f'{{"hooks": {entries}}}')
        if all_hooks:
            self._change_git_hook(git_hook.add_git_hook, git_hook.COMMAND)
        editors = [each for each in EDITORS if each.name in named or (not only_named and self._uses(each))]
        for editor in editors:
            self._change_config(editor, partial(add_entry, editor, server=server), snippet(editor, server))
        files = [each.guidance for each in editors if each.name in (*named, "claude", "cursor") and each.guidance]
        files += [name for name in guidance.FILES if not only_named and os.path.exists(self.root / name)]
        for name in dict.fromkeys(files):
            if not (name == "CLAUDE.md" and "AGENTS.md" in files and self._claude_imports_agents()):
                self._change_file(name, partial(guidance.add_guidance, style=style, root=self.root))

    def remove(self, our_urls: set[str]) -> None:
        for hooks in HOOKS.values():
            self._change_file(hooks.file, partial(remove_hooks, hooks))
        self._change_git_hook(git_hook.remove_git_hook)
        for editor in EDITORS:
            self._change_config(editor, partial(remove_entry, editor, our_urls=our_urls))
        for name in dict.fromkeys([*guidance.FILES, *(each.guidance for each in EDITORS if each.guidance)]):
            self._change_file(name, partial(guidance.remove_guidance, root=self.root))

    def _uses(self, editor: Editor) -> bool:
        """One that was named once keeps following the port."""
        with contextlib.suppress(ValueError, OSError):
            return editor.is_in_use(self.root) or (
                not editor.is_per_user and bool(current_entry(editor, editor.config_file(self.files, self.root)))
            )
        return False

    def _claude_imports_agents(self) -> bool:
        with contextlib.suppress(ValueError, OSError):
            text = UserFile(self.files, self.root / "CLAUDE.md").text
            return bool(re.search(r"^@(\./)?AGENTS\.md", text, re.MULTILINE))
        return False

    def _change_file(self, name: str, change: _Change, to_paste: str = "") -> None:
        self._change(self.root / name, partial(UserFile, self.files, self.root / name), change, to_paste)

    def _change_config(self, editor: Editor, change: _Change, to_paste: str = "") -> None:
        self._change(editor.config_in(self.root), partial(editor.config_file, self.files, self.root), change, to_paste)

    def _change_git_hook(self, change: _Change, to_paste: str = "") -> None:
        self._change("git's post-commit hook", partial(git_hook.hook_script, self.root), change, to_paste)

    def _change(self, name: Path | str, read: Callable[[], UserFile | None], change: _Change, to_paste: str) -> None:
        try:
            if (file := read()) and change(file) and str(file.path) not in self.changed:
                self.changed.append(str(file.path))
        except (ValueError, OSError, GitError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            notify(f"Left {name} untouched: {cause}." + (f" To use Vectr, add:\n{to_paste}" if to_paste else ""))
