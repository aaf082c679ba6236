"""A call that was seen at run time, as it was reported."""

import re

import msgspec


class ObservedCall(msgspec.Struct, frozen=True, omit_defaults=True):
    caller: str
    callee: str
    caller_file: str = ""
    caller_line: int = 0


def last_name(name: str) -> str:
    return re.split(r"[.:#]", name.removesuffix("()"))[-1]
