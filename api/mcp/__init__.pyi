from .editor_clients import EditorClient as EditorClient, Worktrees as Worktrees
from .http import McpRoute as McpRoute
from .protocol import INSTRUCTIONS as INSTRUCTIONS, Tools as Tools, answer as answer
from .stdio import serve_stdio as serve_stdio
from .tools import call_tool as call_tool, list_tools as list_tools
