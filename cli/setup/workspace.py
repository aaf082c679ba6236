"""Setting a workspace up: which editors' files get Vectr's entry, guidance and hooks."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ...api.editors import EDITORS, Editor, HookConfig, guidance_style, style_file
from ...pipeline.errors import VectrError
from ...pipeline.workspace import VECTRIGNORE, Files, GitError, Workspace
from ...workers import Launch
from ..output import notify, shown_path
from .approvals import announce_approvals
from .git_files import GitHook, IgnoreRule
from .guidance import GuidanceFile
from .hooks import HookFile
from .launcher import Launcher
from .servers import McpServer, ServerList
from .user_file import UserFile
from .worktrees import WorktreeCopies

_GIT_HOOK = "git's post-commit hook"
_GIT_EXCLUDE = "git's exclude file"


class WorkspaceSetup:
    """The set-up of every root of a workspace, and the choices about it that are remembered in `.vectr`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.opt_out_file = workspace.root / ".vectr" / "ide_config"

    def configure(
        self, server: McpServer, named: Sequence[str] = (), all_hooks: bool = False, style: str | None = None
    ) -> list[str]:
        """Add Vectr to the named editors and to those in use, and return the files that changed."""
        style = style or self._usual_style()
        only_named = self.has_opted_out()
        if named or all_hooks or not only_named:
            launcher = Launcher()
            with _reporting_refusal(launcher.path):
                launcher.install()
        changed = []
        remarks = []
        for path in self._workspace.roots:
            root = _RootSetup(self._workspace.files, path)
            # Hooks come first, since their folders are signs of an editor.
            hooked = _hooked_editors(named, all_hooks, with_default=not only_named and style != "search-only")
            root.add_hooks(hooked)
            if all_hooks:
                root.add_git_hook()
            if not only_named:
                root.update_hooks([each for each in EDITORS.values() if each not in hooked])
            editors = [each for each in EDITORS.values() if each.name in named or (not only_named and root.uses(each))]
            root.add_entries(editors, server)
            root.add_guidance(editors, named, style, with_existing=not only_named)
            if not only_named:
                WorktreeCopies(path).update()
            changed += root.changed
            remarks += root.remarks
        if changed:
            notify(f"Added Vectr to {', '.join(map(shown_path, changed))}. Restart your editor to load it.")
        for remark in dict.fromkeys(remarks):
            notify(remark)
        announce_approvals(self._workspace.files, self._workspace.roots, changed)
        return changed

    def reset(self, our_urls: set[str]) -> list[str]:
        """Take Vectr out of every editor's files, and return those that changed."""
        changed = []
        for path in self._workspace.roots:
            root = _RootSetup(self._workspace.files, path)
            root.remove_all(our_urls)
            WorktreeCopies(path).remove()
            changed += root.changed
        return changed

    def exclude(self, patterns: list[str]) -> None:
        """Add the patterns to each root's .vectrignore."""
        if not patterns:
            return
        if any(not pattern.strip() or "\n" in pattern or "\r" in pattern for pattern in patterns):
            raise VectrError("--exclude takes one pattern, on one line.")
        rules = dict.fromkeys(pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns)
        for root in self._workspace.roots:
            file = UserFile(self._workspace.files, root / VECTRIGNORE)
            present = [line.strip() for line in file.text.splitlines()]
            file.save(file.with_lines([rule for rule in rules if rule not in present]))

    def opt_out(self) -> None:
        """From now on, configure only the editors that are named."""
        self._remember(self.opt_out_file, "disabled", "--no-ide-config")

    def has_opted_out(self) -> bool:
        """Whether `--no-ide-config` was once given."""
        try:
            return UserFile(self._workspace.files, self.opt_out_file).text.strip() == "disabled"
        except (OSError, ValueError):
            return False

    def remember_style(self, style: str) -> None:
        self._remember(style_file(self._workspace.root), style, "--style")

    def unusable_settings(self) -> dict[Path, str]:
        """The workspace's own settings files that cannot be read, each with the cause."""
        causes = {}
        for file in (self.opt_out_file, style_file(self._workspace.root)):
            try:
                self._workspace.files.read_if_present(file)
            except OSError as error:
                causes[file] = error.strerror
        return causes

    def _usual_style(self) -> str:
        launch = Launch.last(self._workspace.state)
        return guidance_style(self._workspace.root, launch.mode if launch and not launch.temporary else "full")

    def _remember(self, file: Path, value: str, flag: str) -> None:
        try:
            self._workspace.files.write_own(file, f"{value}\n".encode())
        except OSError as error:
            notify(f"{flag} holds only for this run, since {file} cannot be written: {error.strerror}.")


def _hooked_editors(named: Sequence[str], all_hooks: bool, with_default: bool) -> list[Editor]:
    """The editors that get hooks. `--hooks` means those that are named, or every one if none is."""
    chosen = []
    for editor in EDITORS.values():
        is_asked_for = all_hooks and (not named or editor.name in named)
        if is_asked_for or (with_default and editor.is_default):
            chosen.append(editor)
    return chosen


class _RootSetup:
    """The changes to one root. A file that cannot be changed is reported, and does not stop the others."""

    def __init__(self, files: Files, root: Path) -> None:
        self._files = files
        self._root = root
        self.changed: list[str] = []
        # What the user must know of the changes.
        self.remarks: list[str] = []

    def uses(self, editor: Editor) -> bool:
        """Whether the editor is in use. One that has our entry counts, so that it keeps following the port."""
        try:
            return editor.is_in_use(self._root) or (not editor.mcp.is_per_user and bool(self._servers(editor).entry()))
        except (ValueError, OSError):
            return False

    def add_hooks(self, editors: list[Editor]) -> None:
        for config, file in self._hook_files(editors):
            with _reporting_refusal(file.path, file.snippet()):
                had_hooks = bool(file.installed())
                if file.add():
                    self._record(file.path)
                    if had_hooks and config.after_change:
                        self.remarks.append(f"Changed the hooks in {shown_path(file.path)}. {config.after_change}.")
                if config.is_personal:
                    with _reporting_refusal(_GIT_EXCLUDE):
                        IgnoreRule(file.path, self._root).add()
                self._empty_former_file(file)

    def update_hooks(self, editors: list[Editor]) -> None:
        """Bring up to date the hooks that are there, but for those that the user would have to trust again."""
        for editor in editors:
            for config, file in self._hook_files([editor]):
                with suppress(ValueError, OSError):  # Doctor reports a file that cannot be read.
                    if not file.is_outdated():
                        continue
                    if config.after_change:
                        self.remarks.append(
                            f"The hooks in {shown_path(file.path)} are outdated, and are left as they are: "
                            f"{config.after_change}. `vectr init --hooks --editor {editor.name}` updates them."
                        )
                    else:
                        self.add_hooks([editor])
        with suppress(ValueError, OSError, GitError):
            if script := GitHook(self._root).update():
                self._record(script)

    def _empty_former_file(self, file: HookFile) -> None:
        if file.former is None or not file.is_outdated():
            return
        with _reporting_refusal(file.former.path):
            if file.former.remove():
                self.remarks.append(
                    f"Moved Vectr's hooks out of {shown_path(file.former.path)}, so that they also run in subfolders. "
                    "Each teammate gets their own from `vectr start`."
                )

    def add_git_hook(self) -> None:
        with _reporting_refusal(_GIT_HOOK, GitHook.line()):
            if script := GitHook(self._root).add():
                self._record(script)

    def add_entries(self, editors: list[Editor], server: McpServer) -> None:
        for servers in map(self._servers, editors):
            with _reporting_refusal(servers.path, servers.snippet(server)):
                if servers.add(server):
                    self._record(servers.path)

    def add_guidance(self, editors: list[Editor], named: Sequence[str], style: str, with_existing: bool) -> None:
        """Write the guidance of these editors. `with_existing` adds it to every other such file that is there."""
        files = self._guidance_files()
        chosen = [
            editor.guidance.file
            for editor in editors
            if editor.guidance and (editor.guidance.create_unasked or editor.name in named)
        ]
        if with_existing:
            chosen += [name for name, file in files.items() if os.path.exists(file.path)]
        imports = {editor.guidance.file: editor.guidance.imports for editor in EDITORS.values() if editor.guidance}
        for name in dict.fromkeys(chosen):
            file = files[name]
            if any(other in chosen and file.imports(other) for other in imports.get(name, ())):
                continue
            with _reporting_refusal(file.path):
                if file.add(style):
                    self._record(file.path)

    def remove_all(self, our_urls: set[str]) -> None:
        editors = list(EDITORS.values())
        for config, hooks in self._hook_files(editors):
            for file in filter(None, (hooks, hooks.former)):
                with _reporting_refusal(file.path):
                    if file.remove():
                        self._record(file.path)
            if config.is_personal and not os.path.lexists(hooks.path):
                with _reporting_refusal(_GIT_EXCLUDE):
                    IgnoreRule(hooks.path, self._root).remove()
        with _reporting_refusal(_GIT_HOOK):
            if script := GitHook(self._root).remove():
                self._record(script)
        for servers in map(self._servers, editors):
            with _reporting_refusal(servers.path):
                if servers.remove(our_urls):
                    self._record(servers.path)
        for guidance in self._guidance_files().values():
            with _reporting_refusal(guidance.path):
                if guidance.remove():
                    self._record(guidance.path)

    def _servers(self, editor: Editor) -> ServerList:
        return ServerList.of(editor.mcp, self._files, self._root)

    def _hook_files(self, editors: list[Editor]) -> list[tuple[HookConfig, HookFile]]:
        return [
            (each.hooks, HookFile(each.name, each.hooks, self._files, self._root)) for each in editors if each.hooks
        ]

    def _guidance_files(self) -> dict[str, GuidanceFile]:
        """Every file that any editor takes guidance from, by its path in the root."""
        files = {}
        for editor in EDITORS.values():
            if guidance := editor.guidance:
                files[guidance.file] = GuidanceFile(guidance.file, guidance.header, self._files, self._root)
                for name in guidance.legacy_files:
                    files.setdefault(name, GuidanceFile(name, (), self._files, self._root))
        return files

    def _record(self, path: Path) -> None:
        if str(path) not in self.changed:
            self.changed.append(str(path))


@contextmanager
def _reporting_refusal(name: Path | str, to_paste: str = "") -> Iterator[None]:
    """Turn a failure to change a file into a notice, with what the user can add by hand."""
    try:
        yield
    except (ValueError, OSError, GitError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        advice = f" To use Vectr, add:\n{to_paste}" if to_paste else ""
        notify(f"Left {name} untouched: {cause}.{advice}")
