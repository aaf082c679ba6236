"""A pytest plugin for a copy of a project whose calls go through `__record__`. It runs in that copy."""

import builtins
import inspect
import ipaddress
import json
import os
import sys

ROOT = os.getcwd()
callees: dict[str, set[tuple[str, str]]] = {}


def _identities(callee: object) -> set[tuple[str, str]]:
    """The file and qualified name of what is called, through decorators. Empty for a library's."""
    if issubclass(type(callee), type):
        file, name = getattr(sys.modules.get(callee.__module__), "__file__", None) or "", callee.__qualname__
    else:
        function = callee.__func__ if type(callee) is type(_identities.__get__(0)) else callee
        if type(function) is not type(_identities):
            function = inspect.getattr_static(type(callee), "__call__", None)
        code = getattr(inspect.unwrap(function), "__code__", None) if type(function) is type(_identities) else None
        file, name = (code.co_filename, code.co_qualname) if code else ("", "")
    return {(os.path.relpath(file, ROOT), name.replace("<locals>.", ""))} if file.startswith(ROOT + os.sep) else set()


def _record(site: str, callee: object) -> object:
    callees.setdefault(site, set()).update(_identities(callee))
    return callee


def _stay_on_this_machine(event: str, arguments: tuple) -> None:
    """Some of the projects' tests connect to outside addresses on purpose."""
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
