"""Every operation's arguments, reply and declaration, in one module for each area. Start at search.py.

The CLI and the stdio server read these, so they import nothing heavy. `api/registry.py` finds them by itself.
A docstring on a Struct would be published in openapi.json, so they are described in comments.
"""
