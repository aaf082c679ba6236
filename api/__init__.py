"""What a caller can ask for, and the ways in.

An operation is declared in `schemas/`, run by `handlers/` and put into words by `renderers/`; registry.py joins the
three. Start at operation.py. The ways in are rest.py, `mcp/`, `hooks/` and `proxy/`, and `server/` serves them.
"""
