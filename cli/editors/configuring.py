"""Deciding which files of a root get our parts, and taking those parts out again."""

import contextlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ..output import notify
from . import git_hook, guidance
from .hooks import HOOKS, add_hooks, remove_hooks
from .known import EDITORS, Editor
from .merging import Server, add_entry, current_entry, remove_entry, snippet
from .user_file import UserFile


@dataclass
class Configuring:
    root: Path
    changed: list[str] = field(default_factory=list)

    def add(self, server: Server, style: str, named: Sequence[str], only_named: bool, all_hooks: bool) -> None:
        # Hooks come first, since their folders are signs of an editor.
        hooked = [] if only_named or style == "search-only" else ["claude"]
        for name in dict.fromkeys([*hooked, *(each for each in HOOKS if all_hooks and (each in named or not named))]):
            hooks, path = HOOKS[name], self.root / HOOKS[name].file
            entries = json.dumps({event: [hooks.entry(*rest)] for event, *rest in hooks.events})
            self._change(path, partial(add_hooks, hooks, path), f'{{"hooks": {entries}}}')
        if all_hooks and (script := git_hook.hook_file(self.root)):
            self._change(script, partial(git_hook.add_git_hook, self.root, script), git_hook.COMMAND)
        editors = [each for each in EDITORS if each.name in named or (not only_named and self._uses(each))]
        for editor in editors:
            path = editor.config_in(self.root)
            self._change(path, partial(add_entry, editor, path, server), snippet(editor, server))
        files = [each.guidance for each in editors if each.name in (*named, "claude", "cursor") and each.guidance]
        files += [name for name in guidance.FILES if not only_named and (self.root / name).exists()]
        for name in dict.fromkeys(files):
            if not (name == "CLAUDE.md" and "AGENTS.md" in files and self._claude_imports_agents()):
                self._guide(name, partial(guidance.add_guidance, self.root / name, style))

    def remove(self, our_urls: set[str]) -> None:
        for hooks in HOOKS.values():
            self._change(self.root / hooks.file, partial(remove_hooks, hooks, self.root / hooks.file))
        if script := git_hook.hook_file(self.root):
            self._change(script, partial(git_hook.remove_git_hook, script))
        for editor in EDITORS:
            path = editor.config_in(self.root)
            self._change(path, partial(remove_entry, editor, path, our_urls))
        for name in dict.fromkeys([*guidance.FILES, *(each.guidance for each in EDITORS if each.guidance)]):
            self._guide(name, partial(guidance.remove_guidance, self.root / name))

    def _uses(self, editor: Editor) -> bool:
        """One that was named once keeps following the port."""
        with contextlib.suppress(ValueError, OSError):
            return editor.is_in_use(self.root) or (
                not editor.is_per_user and bool(current_entry(editor, UserFile(editor.config_in(self.root))))
            )
        return False

    def _claude_imports_agents(self) -> bool:
        with contextlib.suppress(ValueError, OSError):
            return bool(re.search(r"^@(\./)?AGENTS\.md", UserFile(self.root / "CLAUDE.md").text, re.MULTILINE))
        return False

    def _guide(self, name: str, change: Callable[[Path], bool]) -> None:
        former_copy = self.root / ".vectr" / f"{Path(name).name}.before"
        had_copy = former_copy.exists()
        self._change(self.root / name, partial(change, former_copy))
        if former_copy.exists() and not had_copy:
            notify(f"Vectr 1.12's guidance is gone from {name}. The file as it was is kept as {former_copy}.")

    def _change(self, path: Path, change: Callable[[], bool], to_paste: str = "") -> None:
        try:
            if change() and str(path) not in self.changed:
                self.changed.append(str(path))
        except (ValueError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            notify(f"Left {path} untouched: {cause}." + (f" To use Vectr, add:\n{to_paste}" if to_paste else ""))
