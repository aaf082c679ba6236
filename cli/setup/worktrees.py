"""Giving a repository's linked worktrees the editors' configs that its main checkout has, but has not committed.

A copy holds only Vectr's entry and hooks, and git is made to ignore it. An untracked file would keep
`git worktree remove` from working, and an agent would commit it.
"""

import contextlib
import logging
import os
import time
from collections.abc import Iterator
from pathlib import Path

from ...api.editors import EDITORS, Editor
from ...pipeline import settings
from ...pipeline.state import StateFolder
from ...pipeline.workspace import (
    Files,
    Git,
    GitError,
    checkout_around,
    find_git_folder,
    is_linked_worktree,
    linked_worktrees,
)
from ...workers import kept_port
from .git_files import IgnoreRule
from .hooks import HookFile
from .launcher import server_command
from .servers import McpServer, ServerList, runs_launcher

# An agent may be started as soon as its worktree is made.
_POLL_SECONDS = 0.2
_IN_WORKSPACE = [editor for editor in EDITORS.values() if not editor.mcp.is_per_user]

log = logging.getLogger(__name__)


class WorktreeCopies:
    """The copies of one root's configs. A root in a linked worktree has none, unless the repository is bare."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._files = Files(root)

    def update(self) -> None:
        """Give each worktree the configs that it lacks. Doctor names those that could not be given."""
        editors = [editor for editor in _IN_WORKSPACE if runs_launcher(entry_in(self._root, editor))]
        for folder in self.folders():
            for editor in editors:
                with _logging_refusal(folder):
                    self._copy(editor, folder)
        self._lift_shared_rules()

    def remove(self) -> None:
        """Take the copies out again."""
        for folder in self.folders():
            if kept_port(StateFolder.of(folder)):  # The user has set that one up by itself.
                continue
            for editor in _IN_WORKSPACE:
                with _logging_refusal(folder):
                    self._remove_copy(editor, folder)
        self._lift_shared_rules()

    def follow_for_ever(self) -> None:
        """Update the copies whenever a worktree has come or gone."""
        checkout = checkout_around(self._root)
        known = None
        while checkout:
            with contextlib.suppress(OSError):
                # A worktree gets its index once its files are checked out.
                if (present := sorted(checkout[1].glob("worktrees/*/index"))) != known:
                    known = present
                    self.update()
            time.sleep(_POLL_SECONDS)

    def folders(self) -> list[Path]:
        """This root's place in each linked worktree that has its files."""
        checkout = checkout_around(self._root)
        if checkout is None:
            return []
        top, shared = checkout
        if is_linked_worktree(top) and shared.name == ".git":
            return []
        ready = [each for each in linked_worktrees(shared) if ((find_git_folder(each) or each) / "index").exists()]
        folders = [worktree / self._root.relative_to(top) for worktree in ready if worktree != top]
        # A branch may have a link in the root's place.
        return [folder for folder in folders if folder.is_dir() and Path(os.path.realpath(folder)) == folder]

    def is_served_from_above(self, folder: Path, editor: Editor) -> bool:
        """Whether the editor, started in this worktree, reads the root's own entry."""
        return editor.reads_enclosing_checkout and folder.is_relative_to(self._root)

    def _copy(self, editor: Editor, folder: Path) -> None:
        files = Files(folder)
        # Both are asked first, since one file may take both.
        needs_entry = _is_absent(folder, editor.mcp.file) and not self.is_served_from_above(folder, editor)
        needs_hooks = editor.hooks and _is_absent(folder, editor.hooks.file) and self._has_hooks_to_copy(editor)
        if needs_entry:
            servers = ServerList.of(editor.mcp, files, folder)
            _rule_for(servers.path, folder).add()
            servers.add(McpServer("", needs_key=bool(settings.api_key()), command=server_command()))
        if editor.hooks and needs_hooks:
            hooks = HookFile(editor.name, editor.hooks, files, folder)
            _rule_for(hooks.path, folder).add()
            hooks.add()

    def _has_hooks_to_copy(self, editor: Editor) -> bool:
        assert editor.hooks
        # A personal file at the top of the main checkout applies in its worktrees too.
        if editor.hooks.is_personal and os.path.lexists(self._root / ".git") and not is_linked_worktree(self._root):
            return False
        return bool(HookFile(editor.name, editor.hooks, self._files, self._root).installed())

    def _remove_copy(self, editor: Editor, folder: Path) -> None:
        files = Files(folder)
        if editor.hooks and _is_ignored(folder, editor.hooks.file):
            HookFile(editor.name, editor.hooks, files, folder).remove()
        if _is_ignored(folder, editor.mcp.file):
            ServerList.of(editor.mcp, files, folder).remove(set())
        for name in (editor.mcp.file, editor.hooks.file) if editor.hooks else (editor.mcp.file,):
            if "/" in name and not os.path.lexists(folder / name):
                _rule_for(folder / name, folder).remove()

    def _lift_shared_rules(self) -> None:
        """A rule in the exclude file hides the root's own file too, so it lasts only as long as a copy needs it."""
        for name in {editor.mcp.file for editor in _IN_WORKSPACE if "/" not in editor.mcp.file}:
            with _logging_refusal(self._root):
                rule = _rule_for(self._root / name, self._root)
                if rule.exists() and not any(_is_ignored(folder, name) for folder in self.folders()):
                    rule.remove()


def entry_in(folder: Path, editor: Editor) -> dict:
    """Vectr's entry in the editor's config within this folder. Empty if there is none, or it cannot be read."""
    with contextlib.suppress(ValueError, OSError):
        return {} if editor.mcp.is_per_user else ServerList.of(editor.mcp, Files(folder), folder).entry()
    return {}


def _is_absent(folder: Path, name: str) -> bool:
    """Whether the file is missing, and not because the branch has it and the user has deleted it."""
    return not (os.path.lexists(folder / name) or Git(folder).is_tracked(name))


def _is_ignored(folder: Path, name: str) -> bool:
    return os.path.lexists(folder / name) and bool(Git(folder).ignored([name]))


def _rule_for(file: Path, root: Path) -> IgnoreRule:
    """An editor's folder can take a .gitignore of ours. The root's is the project's, and is left alone."""
    return IgnoreRule(file, root, is_beside_file=file.parent != root)


@contextlib.contextmanager
def _logging_refusal(folder: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, GitError) as error:
        log.info("The editors' configs in %s were left as they are: %s", folder, error)
