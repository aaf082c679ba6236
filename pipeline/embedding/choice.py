"""Which model embeds code, and which memory. Choosing a hosted one for either never sends it the other."""

from typing import NamedTuple

from ..web import parse_url
from ..workspace import Setting, parse_model, parse_route, settings, whole_number

_OPENAI_URL = "https://api.openai.com/v1/embeddings"
_OPENAI_MODEL = "text-embedding-3-small"
_parse_width = whole_number(1, 65_536)


class Choice(NamedTuple):
    name: str
    route: str = "builtin"
    # Of an OpenAI-compatible endpoint.
    url: str = ""
    api_key: str = ""
    dimensions: int | None = None
    # For queries and for documents, in place of the model's own.
    prompts: tuple[str, str] | None = None


def parse_endpoint(typed: str) -> str:
    if typed.lower() == "openai":
        return _OPENAI_URL
    url = parse_url(typed).rstrip("/")
    if url.endswith("/embeddings") or "?" in url:
        return url
    return f"{url}/embeddings" if url.count("/") > 2 else f"{url}/v1/embeddings"


def _parse_prompts(typed: str) -> tuple[str, str]:
    query, bar, document = (part.strip() for part in typed.partition("|"))
    if not bar:
        raise ValueError("expected the two prefixes with | between, as in `query:|passage:`")
    return query and f"{query} ", document and f"{document} "


def _parse_zvec_backend(typed: str) -> str:
    if typed.lower() not in ("local", "http", "openai"):
        raise ValueError("expected local, http or openai")
    return typed.lower()


class _Variables:
    def __init__(self, prefix: str, whose: str, model: Setting[str], route: Setting[str]) -> None:
        self.model, self.route = model, route
        self.url = Setting(f"{prefix}URL", parse_endpoint, "", f"An embeddings endpoint for {whose}, or `openai`.")
        self.api_key = Setting(f"{prefix}API_KEY", str, "", "That endpoint's key.")
        self.dimensions = Setting[int | None](f"{prefix}DIMENSIONS", _parse_width, None, "The width to ask it for.")
        self.prompts = Setting[tuple[str, str] | None](
            f"{prefix}PROMPTS", _parse_prompts, None, f"Prefixes for {whose}, as in `query:|passage:`."
        )

    def choice(self) -> Choice:
        if not (url := self.url()):
            return Choice(self.model() or settings.embed_model.default, self.route(), prompts=self.prompts())
        is_openai = url == _OPENAI_URL
        name = self.model() if self.model.is_set else _OPENAI_MODEL if is_openai else "default"
        key = self.api_key() or (_openai_key() if is_openai else "")
        return Choice(name, "http", url, key, self.dimensions(), self.prompts())


_code = _Variables("VECTR_EMBED_", "code", settings.embed_model, settings.embed_route)
_memory = _Variables(
    "VECTR_MEMORY_EMBED_",
    "memory",
    Setting("VECTR_MEMORY_EMBED_MODEL", parse_model, "", "Memory's model. Default: the code's, unless that is hosted."),
    Setting("VECTR_MEMORY_EMBED_ROUTE", parse_route, "builtin", "As `VECTR_EMBED_ROUTE`, for memory's model."),
)
_openai_key = Setting("OPENAI_API_KEY", str, "", "The key, where an endpoint is `openai`.")
_zvec = Setting("ZVEC_MCP_EMBEDDING", _parse_zvec_backend, "local", "`http` or `openai` chooses memory's endpoint.")
_zvec_url = Setting("ZVEC_MCP_HTTP_URL", parse_endpoint, "http://127.0.0.1:1234/v1/embeddings", "With `http`: its URL.")
_zvec_model = Setting("ZVEC_MCP_HTTP_MODEL", str, "text-embedding-nomic-embed-text-v1.5@f16", "With `http`: its model.")
_zvec_key = Setting("ZVEC_MCP_HTTP_API_KEY", str, "", "With `http`: its key.")
_zvec_openai_model = Setting("ZVEC_MCP_OPENAI_MODEL", str, _OPENAI_MODEL, "With `openai`: the model.")
_zvec_openai_width = Setting[int | None]("ZVEC_MCP_OPENAI_DIM", _parse_width, None, "With `openai`: the width.")


def code_choice() -> Choice:
    return _code.choice()


def memory_choice() -> Choice:
    if _memory.model.is_set or _memory.url.is_set:
        return _memory.choice()
    found = _memory_choice_by_default()
    return found._replace(prompts=_memory.prompts() or found.prompts)


def _memory_choice_by_default() -> Choice:
    if _zvec() == "http":
        return Choice(_zvec_model(), "http", _zvec_url(), _zvec_key())
    if _zvec() == "openai":
        return Choice(_zvec_openai_model(), "http", _OPENAI_URL, _openai_key(), _zvec_openai_width())
    return _memory.choice() if _code.url.is_set else _code.choice()
