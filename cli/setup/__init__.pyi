from .approvals import EditorApprovals as EditorApprovals, find_approvals as find_approvals
from .git_files import GitHook as GitHook, IgnoreRule as IgnoreRule, SharedHooksError as SharedHooksError
from .hooks import HookFile as HookFile
from .launcher import Launcher as Launcher, server_command as server_command
from .servers import (
    McpServer as McpServer,
    ServerList as ServerList,
    is_local_url as is_local_url,
    mcp_url as mcp_url,
    runs_launcher as runs_launcher,
)
from .workspace import WorkspaceSetup as WorkspaceSetup
from .worktrees import WorktreeCopies as WorktreeCopies, entry_in as entry_in
