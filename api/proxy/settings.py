"""The proxy's environment variables."""

from ...pipeline.settings import Setting, parse_port, parse_switch, positive_number, whole_number
from ...pipeline.web import parse_url


class ProxySettings:
    """Call one of these for its present value."""

    host = Setting("VECTR_PROACTIVE_PROXY_HOST", str, "127.0.0.1", "The proxy's loopback address.")
    port = Setting("VECTR_PROACTIVE_PROXY_PORT", parse_port, 8785, "The proxy's port. Default: 8785.")
    upstream = Setting(
        "VECTR_PROACTIVE_PROXY_UPSTREAM", parse_url, "https://api.anthropic.com", "The model API. Default: Anthropic's."
    )
    connect_seconds = Setting(
        "VECTR_PROACTIVE_PROXY_CONNECT_TIMEOUT", positive_number, 10.0, "Seconds to reach it. Default: 10."
    )
    read_seconds = Setting(
        "VECTR_PROACTIVE_PROXY_READ_TIMEOUT", positive_number, 600.0, "Seconds that it may be silent. Default: 600."
    )
    inject = Setting("VECTR_PROACTIVE_PROXY_INJECT", parse_switch, True, "`0` is the same as `--no-inject`.")
    budget_ms = Setting(
        "VECTR_PROACTIVE_PROXY_INJECT_BUDGET_MS", positive_number, 750.0, "How long to wait for notes. Default: 750."
    )
    cache = Setting(
        "VECTR_PROACTIVE_RESPONSE_CACHE",
        parse_switch,
        False,
        "`1` makes the proxy answer a byte-identical request from RAM.",
    )
    cache_seconds = Setting(
        "VECTR_PROACTIVE_RESPONSE_CACHE_TTL", positive_number, 60.0, "Seconds for which a reply is kept. Default: 60."
    )
    cache_entries = Setting(
        "VECTR_PROACTIVE_RESPONSE_CACHE_MAX_ENTRIES", whole_number(1, 10**6), 256, "How many are kept. Default: 256."
    )
