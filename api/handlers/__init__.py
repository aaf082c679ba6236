"""What each operation does, in one module for each area of `schemas/`. Start at search.py.

A handler is named after its operation and returns its reply. It gets what its parameters name: `arguments`, or any
of the providers listed in `api/registry.py`, such as `snapshot`, `notes` or `audit`.
"""
