from .approvals import EditorApprovals as EditorApprovals, find_approvals as find_approvals
from .hooks import GitHook as GitHook, HookFile as HookFile, SharedHooksError as SharedHooksError
from .servers import McpServer as McpServer, ServerList as ServerList, is_local_url as is_local_url, mcp_url as mcp_url
from .workspace import WorkspaceSetup as WorkspaceSetup
