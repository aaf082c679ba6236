"""What Vectr adds to editors' configuration: its MCP entry, guidance and hooks."""
