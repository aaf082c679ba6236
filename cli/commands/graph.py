"""locate, trace, impact and map."""

import os
from argparse import Namespace
from typing import Any
from urllib.parse import urlencode

from ..connecting import connected
from ..output import print_json, print_styled


def _ask(arguments: Namespace, route: str, body: dict[str, Any] | None) -> dict[str, Any]:
    with connected(arguments) as client:
        reply = client.request(route, body)
    if arguments.json:
        print_json(reply)
    for line in [] if arguments.json else (reply.get("formatted") or reply["map"]).split("\n"):
        is_heading = line.startswith(("#", "[")) or (line.endswith(":") and line[:1].isupper())
        print_styled((line, "bold" if is_heading else "yellow" if "by name only" in line else ""))
    return reply


def _from_here(name: str | None) -> str | None:
    """A path that exists from the working directory means that file."""
    return os.path.join(os.getcwd(), name) if name and "." in name and os.path.isfile(name.partition(":")[0]) else name


def locate(arguments: Namespace) -> int:
    body = {
        "name": _from_here(arguments.name),
        "limit": arguments.limit,
        "caller_file": _from_here(arguments.caller_file),
    }
    return 0 if _ask(arguments, "/v1/locate", body)["exact"] else 1


def trace(arguments: Namespace) -> int:
    options = {key: getattr(arguments, key) for key in ("direction", "depth", "limit", "include_builtins")}
    return 0 if _ask(arguments, "/v1/trace", {"name": _from_here(arguments.name), **options})["definitions"] else 1


def impact(arguments: Namespace) -> int:
    reply = _ask(
        arguments, "/v1/impact", {"name": _from_here(arguments.name), "base": arguments.base, "limit": arguments.limit}
    )
    return 1 if arguments.name and not reply["symbols"] else 0


def show_map(arguments: Namespace) -> int:
    _ask(
        arguments,
        "/v1/map" + (f"?{urlencode({'max_tokens': arguments.max_tokens})}" if arguments.max_tokens else ""),
        None,
    )
    return 0
