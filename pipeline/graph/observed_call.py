"""A call that was seen at run time. It is apart from observed.py so that memory need not load the index for it."""

import re

import msgspec


class ObservedCall(msgspec.Struct, frozen=True, omit_defaults=True):
    """A call, with its names as they were reported."""

    caller: str
    callee: str
    caller_file: str = ""
    caller_line: int = 0


def last_name(name: str) -> str:
    """The last part of a qualified name: `total`, for `Cart::total()`."""
    return re.split(r"[.:#]", name.removesuffix("()"))[-1]
