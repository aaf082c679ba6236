"""A pytest plugin for a copy of a project whose calls go through `__record__`. It runs in that copy."""

import builtins
import inspect
import ipaddress
import json
import os
import sys
from types import FunctionType, MethodType

ROOT = os.getcwd()
callees: dict[str, set[tuple[str, str]]] = {}


def _record(site: str, callee: object) -> object:
    """Note that a site was reached, and what it called if that is the project's own."""
    ran = callees.setdefault(site, set())
    file, name = _definition_of(callee)
    if file.startswith(ROOT + os.sep):
        ran.add((os.path.relpath(file, ROOT), name.replace("<locals>.", "")))
    return callee


def _definition_of(callee: object) -> tuple[str, str]:
    """The file and qualified name of what is called, through decorators. Both are empty for native code."""
    # Not isinstance, which would ask a proxy such as flask's `request` for its target's class.
    kind = type(callee)
    if issubclass(kind, type):
        return getattr(sys.modules.get(callee.__module__), "__file__", None) or "", callee.__qualname__
    function = callee.__func__ if kind is MethodType else callee
    if type(function) is not FunctionType:
        function = inspect.getattr_static(kind, "__call__", None)
    if type(function) is FunctionType and (code := getattr(inspect.unwrap(function), "__code__", None)):
        return code.co_filename, code.co_qualname
    return "", ""


def _stay_on_this_machine(event: str, arguments: tuple) -> None:
    """Refuse every other host. Some of the projects' tests connect to outside addresses on purpose."""
    if event in ("socket.connect", "socket.sendto"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    else:
        host = arguments[0] if event in ("socket.getaddrinfo", "socket.gethostbyname") else None
    if host in (None, "", "localhost", b"localhost"):
        return
    try:
        is_local = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_local = False
    if not is_local:
        raise OSError(f"{host} is not this machine")


def pytest_sessionfinish() -> None:
    with open(os.environ["RECORDED_CALLS"], "w") as file:
        json.dump({site: sorted(found) for site, found in callees.items()}, file)


builtins.__record__ = _record
sys.addaudithook(_stay_on_this_machine)
