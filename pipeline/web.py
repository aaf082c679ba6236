"""URLs and HTTP clients for the servers that a user names: a model API, an embedding endpoint, a cache archive."""

import ipaddress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import httpx2


def is_loopback(host: str) -> bool:
    """Whether a host name or address means this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def parse_url(text: str) -> str:
    """The URL without surrounding space. Raises ValueError unless it is a usable HTTP or HTTPS URL."""
    url = text.strip()
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("expected a URL that begins with http:// or https://")
    return url


def display_url(url: str) -> str:
    """The URL as it is safe to display: without its credentials, or a query that may be signed."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{host}{parts.path}"


def web_client(url: str) -> "httpx2.Client":
    """An HTTP client for the URL. It follows `HTTPS_PROXY` and the like, unless the URL is on this machine."""
    import httpx2

    return httpx2.Client(trust_env=not is_loopback(urlsplit(url).hostname or ""))
