"""The embedding model: which one the settings choose, and preparing and loading it.

Code and memory each have their own settings. Choosing a hosted model for one never sends it the other's texts.
"""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec

from .. import settings
from ..settings import Setting, parse_model, parse_route, whole_number
from ..state import cache_root, make_cache_folder, write_atomically
from ..web import parse_url
from . import backends, builder
from .types import HEAD_TOKENS, Backend, ModelChoice, ModelFiles, ProgressCallback, Prompts, ignore_progress

if TYPE_CHECKING:
    from filelock import BaseFileLock

_OPENAI_URL = "https://api.openai.com/v1/embeddings"
_OPENAI_MODEL = "text-embedding-3-small"


class EmbeddingModel(ModelFiles):
    """An embedding model, by default the one for code. Making one costs nothing: `prepare` and `load` do the work."""

    def __init__(self, choice: ModelChoice | None = None) -> None:
        super().__init__(choice or code_choice())

    @classmethod
    def for_memory(cls) -> Self:
        return cls(memory_choice())

    def prepare(self, report: ProgressCallback = ignore_progress) -> None:
        """Download and build a local model, or probe a hosted one. Does nothing if that is already done.

        Building takes much memory, so the daemon calls this in a short-lived process.
        """
        from filelock import FileLock

        if self.manifest():
            return
        with FileLock(make_cache_folder(self.path) / "build.lock"):
            if self.manifest():  # Another workspace has just built it.
                return
            self.discard()
            self.unquantized_graph.unlink(missing_ok=True)
            if self.choice.url:
                manifest = backends.probe_endpoint(self.choice)
            else:
                # The download comes first: loading the builder takes seconds, which each offline retry would waste.
                source = builder.fetch_model(self.name, report, self.choice.route)
                manifest = builder.build_model(self, source)
            write_atomically(self.manifest_file, msgspec.json.encode(manifest))

    def load(self, max_tokens: int = HEAD_TOKENS, in_bulk: bool = False, graph: Path | None = None) -> Backend:
        """Load the prepared model, to embed the first `max_tokens` of each text.

        Only work `in_bulk` is worth a GPU's memory. `graph` runs in place of a local model's own, to compare the two.
        """
        if self.choice.url:
            return backends.HttpBackend(self, max_tokens)
        gpu_graph = self.prepare_unquantized if in_bulk else None
        return backends.OnnxBackend(self, max_tokens, cpu_graph=graph or self.graph, gpu_graph=gpu_graph)

    def load_in_pool(self) -> Backend:
        """As `load` in bulk, for one worker of many. Only one of the user's workers at a time gets the GPU.

        Each would keep its own CUDA context and copy of the model there, and a pool of those can fill a GPU.
        """
        return self.load(in_bulk=not self.choice.url and backends.has_cuda() and _claim_gpu() is not None)

    def load_on_demand(self, max_tokens: int = HEAD_TOKENS) -> Backend:
        """As `load`, for a server. A local model is given back while it is idle, and loaded again when it is needed."""
        return self.load(max_tokens) if self.choice.url else backends.OnDemandBackend(self, max_tokens)

    def probe_width(self) -> int:
        """Ask a hosted model's endpoint, once, how many dimensions its vectors have now."""
        return backends.probe_endpoint(self.choice).width

    def prepare_unquantized(self) -> Path:
        """Build the float32 graph that a GPU needs. Gives the ordinary graph for a model that cannot have one."""
        from filelock import FileLock

        with FileLock(self.path / "build.lock"):
            if self.unquantized_graph.exists() or builder.build_unquantized(self):
                return self.unquantized_graph
        return self.graph

    def export_reference(self, folder: Path) -> Path:
        """Export a float32 graph with optimum, to test ours against. It needs the `export` extra."""
        return builder.export_reference(self, folder)


@cache
def _claim_gpu() -> "BaseFileLock | None":
    """The lock on the GPU, which this process keeps until it ends. None if another has it."""
    from filelock import FileLock, Timeout

    lock = FileLock(cache_root() / "gpu.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        return None
    return lock


def code_choice() -> ModelChoice:
    """The model that the settings choose for code."""
    return _code.choice()


def memory_choice() -> ModelChoice:
    """The model that the settings choose for memory. By default it is the code's, unless that one is hosted."""
    if _memory.model.is_set or _memory.url.is_set:
        return _memory.choice()
    choice = _zvec_choice()
    if choice is None:
        choice = _memory.choice() if _code.url.is_set else _code.choice()
    return choice._replace(prompts=_memory.prompts() or choice.prompts)


def _zvec_choice() -> ModelChoice | None:
    """The endpoint that zvec-mcp's variables choose for memory, if any."""
    match _zvec():
        case "http":
            return ModelChoice(_zvec_model(), "http", url=_zvec_url(), api_key=_zvec_key())
        case "openai":
            width = _zvec_openai_width()
            return ModelChoice(_zvec_openai_model(), "http", url=_OPENAI_URL, api_key=_openai_key(), dimensions=width)
    return None


def parse_endpoint(text: str) -> str:
    """The full URL of an embeddings endpoint, from `openai`, a server's address or the base URL of its API."""
    if text.lower() == "openai":
        return _OPENAI_URL
    url = parse_url(text).rstrip("/")
    if url.endswith("/embeddings") or "?" in url:
        return url
    has_path = url.count("/") > 2
    return f"{url}/embeddings" if has_path else f"{url}/v1/embeddings"


def _parse_prompts(text: str) -> Prompts:
    query, bar, document = (part.strip() for part in text.partition("|"))
    if not bar:
        raise ValueError("expected the two prefixes with | between, as in `query:|passage:`")
    return f"{query} " if query else "", f"{document} " if document else ""


def _parse_zvec_backend(text: str) -> str:
    if text.lower() not in ("local", "http", "openai"):
        raise ValueError("expected local, http or openai")
    return text.lower()


_parse_width = whole_number(1, 65_536)


class _ModelVariables:
    """The environment variables that choose one model: the code's or memory's."""

    def __init__(self, prefix: str, subject: str, model: Setting[str], route: Setting[str]) -> None:
        self.model = model
        self.route = route
        self.url = Setting(f"{prefix}URL", parse_endpoint, "", f"An embeddings endpoint for {subject}, or `openai`.")
        self.api_key = Setting(f"{prefix}API_KEY", str, "", "That endpoint's key.")
        self.dimensions = Setting[int | None](f"{prefix}DIMENSIONS", _parse_width, None, "The width to ask it for.")
        self.prompts = Setting[Prompts | None](
            f"{prefix}PROMPTS", _parse_prompts, None, f"Prefixes for {subject}, as in `query:|passage:`."
        )

    def choice(self) -> ModelChoice:
        url = self.url()
        if not url:
            return ModelChoice(self.model() or settings.embed_model.default, self.route(), prompts=self.prompts())
        name = "default"
        api_key = self.api_key()
        if url == _OPENAI_URL:
            name = _OPENAI_MODEL
            api_key = api_key or _openai_key()
        if self.model.is_set:
            name = self.model()
        return ModelChoice(name, "http", url=url, api_key=api_key, dimensions=self.dimensions(), prompts=self.prompts())


_code = _ModelVariables("VECTR_EMBED_", "code", settings.embed_model, settings.embed_route)
_memory = _ModelVariables(
    "VECTR_MEMORY_EMBED_",
    "memory",
    Setting("VECTR_MEMORY_EMBED_MODEL", parse_model, "", "Memory's model. Default: the code's, unless that is hosted."),
    Setting("VECTR_MEMORY_EMBED_ROUTE", parse_route, "builtin", "As `VECTR_EMBED_ROUTE`, for memory's model."),
)
_openai_key = Setting("OPENAI_API_KEY", str, "", "The key, where an endpoint is `openai`.")
# For users who come from zvec-mcp.
_zvec = Setting("ZVEC_MCP_EMBEDDING", _parse_zvec_backend, "local", "`http` or `openai` chooses memory's endpoint.")
_zvec_url = Setting("ZVEC_MCP_HTTP_URL", parse_endpoint, "http://127.0.0.1:1234/v1/embeddings", "With `http`: its URL.")
_zvec_model = Setting("ZVEC_MCP_HTTP_MODEL", str, "text-embedding-nomic-embed-text-v1.5@f16", "With `http`: its model.")
_zvec_key = Setting("ZVEC_MCP_HTTP_API_KEY", str, "", "With `http`: its key.")
_zvec_openai_model = Setting("ZVEC_MCP_OPENAI_MODEL", str, _OPENAI_MODEL, "With `openai`: the model.")
_zvec_openai_width = Setting[int | None]("ZVEC_MCP_OPENAI_DIM", _parse_width, None, "With `openai`: the width.")
