"""Requests to the servers that a user names: a model API, an embedding endpoint, a cache archive."""

import ipaddress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import httpx2


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def parse_url(typed: str) -> str:
    parts = urlsplit(typed := typed.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("expected a URL that begins with http:// or https://")
    return typed


def shown_url(url: str) -> str:
    """Without a password or a signed query."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def web_client(url: str) -> "httpx2.Client":
    """`HTTPS_PROXY` and its kin apply, except to this machine."""
    import httpx2

    return httpx2.Client(trust_env=not is_loopback(urlsplit(url).hostname or ""))
