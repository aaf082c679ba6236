"""The options that say how an instance serves. Each is given by a flag, or else by a variable."""

from argparse import ArgumentParser, Namespace
from typing import get_args

from .. import workers
from ..api import result_cache
from ..memory import delivery, knowledge, records
from ..pipeline import embedding, settings
from ..pipeline.errors import VectrError
from ..pipeline.web import is_loopback
from ..workers import HOST, Mode
from .arguments import add_switch, argument_type

# What the desktop bundle serves when its user has chosen no workspace.
DESKTOP_TOOLSETS = "knowledge,records"


def load_settings() -> None:
    """Load every module that declares a variable of the daemon's, so that `settings.ALL` lists them all.

    Call it before starting an instance, which checks each listed variable and makes its paths absolute.
    """
    _ = (
        embedding.EmbeddingModel,
        delivery.DeliverySettings,
        knowledge.KnowledgeSettings,
        records.VectorMemory,
        result_cache.ResultCache,
    )


def add_mode_and_toolsets(parser: ArgumentParser) -> None:
    add_switch(parser, "--memory-only", "index no code")
    add_switch(parser, "--search-only", "keep no memory")
    parser.add_argument("--toolsets", metavar="NAMES", help="more MCP tools to list: knowledge,records")


def add_host(parser: ArgumentParser) -> None:
    parser.add_argument("--host", help="the address to listen on; any but loopback needs VECTR_API_KEY")


def add_queue(parser: ArgumentParser) -> None:
    queue_type = argument_type(settings.parse_queue)
    parser.add_argument("--queue", type=queue_type, metavar="URL", help="Redis, to share embedding jobs")


def chosen_mode(arguments: Namespace | None = None) -> Mode | None:
    """The mode that a flag or a variable asks for, if any does."""
    chosen: list[Mode] = [mode for mode in get_args(Mode) if getattr(arguments, mode.replace("-", "_"), False)]
    by_variable: dict[Mode, bool] = {"memory-only": settings.memory_only(), "search-only": settings.search_only()}
    if not chosen:
        chosen = [mode for mode, is_set in by_variable.items() if is_set]
    if len(chosen) > 1:
        raise VectrError(f"{' and '.join(f'--{mode}' for mode in chosen)} exclude each other. Choose one.")
    return chosen[0] if chosen else None


def chosen_toolsets(typed: str | None = None) -> list[str]:
    """The toolsets to list besides Vectr's own tools."""
    try:
        return settings.toolsets() if typed is None else settings.parse_toolsets(typed)
    except ValueError as error:
        raise VectrError(f"--toolsets: {error}.") from None


def chosen_host(typed: str | None, inherited: str = HOST) -> str:
    """The address to listen on. Raises VectrError if it cannot be bound, or needs an API key that is not set."""
    host = (typed or settings.bind_host() or inherited).strip("[]").replace("localhost", HOST)
    if not (is_loopback(host) or settings.api_key()):
        raise VectrError(
            f"Other machines can reach {host}, so it needs a key. Set VECTR_API_KEY; `vectr key` makes one."
        )
    try:
        workers.listen_at(host, 0).close()
    except (OSError, TypeError) as error:
        raise VectrError(f"Vectr cannot listen on {host}: {getattr(error, 'strerror', error)}.") from None
    return host


def chosen_queue(typed: str | None, inherited: str = "") -> str:
    """The URL of the shared queue. Empty for the local one."""
    queue = typed if typed is not None else settings.queue() or inherited
    if queue:
        workers.refuse_without_redis()
    return queue
