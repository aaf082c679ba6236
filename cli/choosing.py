"""What an instance is asked to serve, by flag or else by variable."""

from argparse import Namespace
from typing import get_args

from ..pipeline.errors import VectrError
from ..pipeline.web import is_loopback
from ..pipeline.workspace import settings
from ..workers import HOST, Mode, listen_at


def chosen_mode(arguments: Namespace) -> Mode | None:
    by_flag = [mode for mode in get_args(Mode) if getattr(arguments, mode.replace("-", "_"), False)]
    by_variable: dict[Mode, bool] = {"memory-only": settings.memory_only(), "search-only": settings.search_only()}
    chosen: list[Mode] = by_flag or [mode for mode, is_set in by_variable.items() if is_set]
    if len(chosen) > 1:
        raise VectrError(f"{' and '.join(f'--{mode}' for mode in chosen)} exclude each other. Choose one.")
    return chosen[0] if chosen else None


def chosen_toolsets(arguments: Namespace) -> list[str]:
    typed = getattr(arguments, "toolsets", None)
    try:
        return settings.toolsets() if typed is None else settings.parse_toolsets(typed)
    except ValueError as error:
        raise VectrError(f"--toolsets: {error}.") from None


def chosen_host(arguments: Namespace, inherited: str = HOST) -> str:
    host = (
        (getattr(arguments, "host", None) or settings.bind_host() or inherited).strip("[]").replace("localhost", HOST)
    )
    if not (is_loopback(host) or settings.api_key()):
        raise VectrError(
            f"Other machines can reach {host}, so it needs a key. Set VECTR_API_KEY; `vectr key` makes one."
        )
    try:
        listen_at(host, 0).close()
    except (OSError, TypeError) as error:
        raise VectrError(f"Vectr cannot listen on {host}: {getattr(error, 'strerror', error)}.") from None
    return host


def chosen_queue(arguments: Namespace, inherited: str = "") -> str:
    typed = getattr(arguments, "queue", None)
    if queue := (settings.queue() or inherited) if typed is None else typed:
        from ..workers import refuse_without_redis

        refuse_without_redis()
    return queue
