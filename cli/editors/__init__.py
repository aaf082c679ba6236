"""Vectr's entry in editors' MCP configuration."""
