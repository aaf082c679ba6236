"""The commands, in one module for each subject. Each module's `add_commands` declares their flags and handlers.

A command that only calls an operation needs no code here: `operations.py` derives it from the declaration.
"""
