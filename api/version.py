"""The installed version."""

from functools import cache


@cache
def product_version() -> str:
    from importlib.metadata import version

    return version("vectr-daemon")
