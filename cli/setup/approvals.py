"""What editors ask their user before they use Vectr, and what the user has answered.

The answers are read from the editors' own files. They are never written: only the user may give an approval.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ...api.editors import EDITORS, Editor
from ...pipeline.workspace import Files, checkout_around
from ..output import notify
from .servers import ServerList
from .user_file import UserFile, as_list

_SERVER = "vectr"
# Claude Code keeps its history of every project beside the answers.
_LARGEST_BYTES = 64 * 2**20
_CODEX_USUAL_TIMEOUT = 600


class Approval(NamedTuple):
    """One thing that the user must agree to."""

    # It follows "asks you to".
    request: str
    # Unknown where the editor keeps the answer in no file that can be read.
    state: Literal["given", "pending", "refused", "unknown"]
    # For a refusal: the file that holds it, and the setting there.
    file: Path | None = None
    setting: str = ""


class EditorApprovals(NamedTuple):
    """The approvals that one editor needs in one root."""

    editor: Editor
    root: Path
    approvals: list[Approval]
    # Why the answers could not be read, if they could not.
    error: "UnreadableAnswersError | None" = None

    def requests(self, *states: str) -> str:
        """The requests with these states, as a part of a sentence. Empty if there are none."""
        return ", and to ".join(each.request for each in self.approvals if each.state in states)

    @property
    def refusals(self) -> list[tuple[str, Path]]:
        """A sentence for each refusal, with the file that holds it."""
        return [
            (f"{self.editor.title} is set not to {each.request}: see {each.setting} in {each.file}.", each.file)
            for each in self.approvals
            if each.file
        ]

    @property
    def is_installed(self) -> bool:
        """Whether the user has the editor. The default one is set up even for those who do not."""
        return not self.editor.is_default or _claude_state_file().exists()


class UnreadableAnswersError(Exception):
    def __init__(self, file: Path, cause: object) -> None:
        super().__init__(f"{file} cannot be read: {cause}")
        self.file = file


def find_approvals(files: Files, root: Path) -> Iterator[EditorApprovals]:
    """The approvals of each editor that has Vectr's entry in this root, and asks for any."""
    for name, read in _READERS.items():
        editor = EDITORS[name]
        try:
            if not ServerList.of(editor.mcp, files, root).entry():
                continue
        except (ValueError, OSError):  # Set-up and doctor each report that.
            continue
        try:
            yield EditorApprovals(editor, root, list(read(files, root)))
        except UnreadableAnswersError as error:
            yield EditorApprovals(editor, root, [], error)


def announce_approvals(files: Files, roots: Sequence[Path], changed: list[str]) -> None:
    """Tell the user what each editor will ask. What cannot be known to be pending is said only after a change."""
    lines = []
    for found in (each for root in roots for each in find_approvals(files, root)):
        is_new = str(found.editor.mcp.path(found.root)) in changed
        requests = found.requests("pending", "unknown") if is_new else found.requests("pending")
        if requests and (is_new or found.is_installed):
            lines.append(f"{found.editor.title} will ask you to {requests}.")
        lines += [sentence for sentence, _ in found.refusals]
        if found.error:
            lines.append(f"What {found.editor.title} will ask is not known, since {found.error}.")
    for line in dict.fromkeys(lines):
        notify(line)


class _Settings:
    """A file of an editor's settings. A missing one is empty."""

    def __init__(self, path: Path, files: Files | None = None) -> None:
        """With `files` it is a workspace's, and counts as empty if it is unusable: set-up and doctor report that."""
        self.path = path
        self._values = {}
        try:
            self._values = UserFile(files or Files(), path, _LARGEST_BYTES).parse()
        except (OSError, ValueError) as error:
            if files is None:
                raise UnreadableAnswersError(path, error.strerror if isinstance(error, OSError) else error) from None

    def get(self, *keys: str) -> Any:
        return _member(self._values, *keys)

    def by_folder(self, *keys: str) -> dict[Path, Any]:
        """A table whose keys are paths, by their real paths."""
        table = self.get(*keys)
        if not isinstance(table, dict):
            return {}
        return {Path(os.path.realpath(key)): value for key, value in table.items() if _is_path(key)}


def _claude_approvals(files: Files, root: Path) -> Iterator[Approval]:
    state = _Settings(_claude_state_file())
    projects = state.by_folder("projects")
    main = _main_checkout(root)
    folders = [root, main, *root.parents]
    is_trusted = any(_member(projects.get(folder), "hasTrustDialogAccepted") for folder in folders)
    yield Approval("trust this folder", "given" if is_trusted else "pending")

    # The most specific comes first.
    settings = [
        _Settings(root / ".claude/settings.local.json", files),
        _Settings(main / ".claude/settings.local.json", Files(main)),
        _Settings(root / ".claude/settings.json", files),
        _Settings(_path_named_by("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "settings.json"),
    ]
    answers = [(each.path, each.get()) for each in settings]
    answers += [(state.path, projects.get(folder)) for folder in (root, main)]
    yield _claude_server_approval(answers)

    deciding = next((each for each in settings if each.get("disableAllHooks") is not None), None)
    if deciding and deciding.get("disableAllHooks"):
        yield Approval("run hooks", "refused", deciding.path, "disableAllHooks")


def _claude_server_approval(answers: list[tuple[Path, Any]]) -> Approval:
    request = f"use the MCP server {_SERVER}"
    for file, values in answers:
        for setting in ("disabledMcpjsonServers", "disabledMcpServers"):
            if _lists_server(_member(values, setting)):
                return Approval(request, "refused", file, setting)
    for _, values in answers:
        if _lists_server(_member(values, "enabledMcpjsonServers")) or _member(values, "enableAllProjectMcpServers"):
            return Approval(request, "given")
    return Approval(f"{request} (the preselected answer declines it)", "pending")


def _claude_state_file() -> Path:
    return _path_named_by("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"


def _codex_approvals(files: Files, root: Path) -> Iterator[Approval]:
    config = _Settings(_path_named_by("CODEX_HOME", Path.home() / ".codex") / "config.toml")
    project = _Settings(EDITORS["codex"].mcp.path(root), files)
    projects = config.by_folder("projects")
    checkout = checkout_around(root)
    top = checkout[0] if checkout else root
    main = _main_checkout(root)
    folders = [root, top, main]
    level = next(filter(None, (_member(projects.get(folder), "trust_level") for folder in folders)), None)
    if level == "untrusted":
        yield Approval("trust this project", "refused", config.path, "trust_level")
    else:
        yield Approval("trust this project", "given" if level == "trusted" else "pending")

    if refusing := _switched_off([project, config], "mcp_servers", _SERVER, "enabled"):
        yield Approval(f"use the MCP server {_SERVER}", "refused", refusing, f"mcp_servers.{_SERVER}.enabled")

    # In a linked worktree it runs the main checkout's hooks.
    hooks_root = main / root.relative_to(top)
    hashes = _codex_hook_hashes(_Settings(hooks_root / ".codex/hooks.json", Files(hooks_root)))
    if not hashes:
        return
    request = "trust Vectr's hooks"
    states = {key: config.get("hooks", "state", key) for key in hashes}
    if refusing := _switched_off([project, config], "features", "hooks"):
        yield Approval("run hooks", "refused", refusing, "features.hooks")
    elif any(_member(state, "enabled") is False for state in states.values()):
        yield Approval("run all of Vectr's hooks", "refused", config.path, "hooks.state")
    elif all(_member(states[key], "trusted_hash") == expected for key, expected in hashes.items()):
        yield Approval(request, "given")
    else:
        again = " again, as they have changed" if any(states.values()) else ""
        yield Approval(f"{request}{again} (/hooks lists them)", "pending")


def _codex_hook_hashes(file: _Settings) -> dict[str, str]:
    """The hash by which Codex trusts each of our hooks, under the key that it has for that hook."""
    hashes = {}
    events = file.get("hooks")
    for event in events if isinstance(events, dict) else ():
        event_name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", event).lower()
        for group_number, group in enumerate(as_list(file.get("hooks", event))):
            for number, hook in enumerate(as_list(_member(group, "hooks"))):
                command = str(_member(hook, "command"))
                if not (_SERVER in command and " hook " in command):
                    continue
                identity = {
                    "event_name": event_name,
                    "hooks": [{"async": False, "timeout": _CODEX_USUAL_TIMEOUT} | hook],
                }
                if "matcher" in group:
                    identity["matcher"] = group["matcher"]
                text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
                digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
                hashes[f"{file.path}:{event_name}:{group_number}:{number}"] = f"sha256:{digest}"
    return hashes


def _gemini_approvals(files: Files, root: Path) -> Iterator[Approval]:
    home = _path_named_by("GEMINI_CLI_HOME", Path.home()) / ".gemini"
    users = _Settings(home / "settings.json")
    project = _Settings(EDITORS["gemini"].mcp.path(root), files)
    is_waived = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true"
    if not (is_waived or _switched_off([users], "security", "folderTrust", "enabled")):
        trusted = _Settings(_path_named_by("GEMINI_CLI_TRUSTED_FOLDERS_PATH", home / "trustedFolders.json"))
        yield _gemini_folder_approval(trusted, root)
    if refusing := _switched_off([_Settings(home / "mcp-server-enablement.json")], _SERVER, "enabled"):
        yield Approval(f"use the MCP server {_SERVER}", "refused", refusing, _SERVER)
    if project.get("hooks") and (refusing := _switched_off([project, users], "hooksConfig", "enabled")):
        yield Approval("run hooks", "refused", refusing, "hooksConfig.enabled")


def _gemini_folder_approval(trusted: _Settings, root: Path) -> Approval:
    """The rule for the longest path that covers the root decides."""
    request = "trust this folder"
    rules = trusted.by_folder()
    for folder in sorted(rules, key=lambda path: len(str(path)), reverse=True):
        if not root.is_relative_to(folder.parent if rules[folder] == "TRUST_PARENT" else folder):
            continue
        if rules[folder] == "DO_NOT_TRUST":
            return Approval(request, "refused", trusted.path, "DO_NOT_TRUST")
        if rules[folder] in ("TRUST_FOLDER", "TRUST_PARENT"):
            return Approval(request, "given")
    return Approval(request, "pending")


def _cursor_approvals(files: Files, root: Path) -> Iterator[Approval]:
    yield Approval(f"enable the MCP server {_SERVER}", "unknown")


def _vscode_approvals(files: Files, root: Path) -> Iterator[Approval]:
    yield Approval("trust this folder", "unknown")
    yield Approval(f"start the MCP server {_SERVER}", "unknown")


_READERS: dict[str, Callable[[Files, Path], Iterator[Approval]]] = {
    "claude": _claude_approvals,
    "codex": _codex_approvals,
    "cursor": _cursor_approvals,
    "gemini": _gemini_approvals,
    "vscode": _vscode_approvals,
}


def _switched_off(layers: list[_Settings], *keys: str) -> Path | None:
    """The file that sets this switch to false. The first one that has the switch decides."""
    deciding = next((each for each in layers if each.get(*keys) is not None), None)
    return deciding.path if deciding and deciding.get(*keys) is False else None


def _main_checkout(root: Path) -> Path:
    """The top of the repository's first checkout, whose answers hold for its worktrees too."""
    checkout = checkout_around(root)
    if checkout is None:
        return root
    top, git_folder = checkout
    return git_folder.parent if git_folder.name == ".git" else top


def _path_named_by(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def _member(value: Any, *keys: str) -> Any:
    """What lies under the keys. None if anything on the way is missing, or is no table."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _lists_server(names: Any) -> bool:
    return _SERVER in as_list(names)


def _is_path(text: str) -> bool:
    return os.path.isabs(text) and text.isprintable()
