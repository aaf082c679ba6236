"""The `vectr` command. Start with `arguments.py`, which lists the commands and the modules that hold them.

Nothing is imported here, since every hook that an editor runs would wait for it.
"""
