"""Waitress, set up so that connections which do nothing cannot keep others out."""

import contextlib
import socket
import sys
import time
from typing import Any

from waitress.adjustments import Adjustments
from waitress.channel import HTTPChannel
from waitress.server import TcpWSGIServer

from ...pipeline import system

_MOST_CONNECTIONS = 256
# A connection gets this long to send its request, so that a burst of callers only queues.
_GRACE_SECONDS = 0.25
_PAUSE_SECONDS = 0.005
_ACCEPTED_AT_ONCE = 32


class _Channel(HTTPChannel):
    def __init__(self, *arguments: Any, **named: Any) -> None:
        # Sending a request byte by byte does not move this.
        self.idle_since = time.monotonic()
        super().__init__(*arguments, **named)

    def service(self) -> None:
        super().service()
        self.idle_since = time.monotonic()

    def drop(self) -> None:
        """Have the event loop close it. Closing it here could hand its pending events to the next connection."""
        self.will_close = True
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)  # pyright: ignore


class HttpServer(TcpWSGIServer):
    """A WSGI server. When it is full, a new connection takes the place of the one that has been silent longest."""

    channel_class = _Channel
    active_channels: dict[int, _Channel]  # pyright: ignore[reportIncompatibleVariableOverride]

    def __init__(self, app: Any, listener: socket.socket, **settings: Any) -> None:
        self.most_connections = _most_connections()
        # Waitress's own limit would only stop accepting, and `select` cannot watch high descriptors.
        adjustments = Adjustments(sockets=[listener], connection_limit=sys.maxsize, asyncore_use_poll=True, **settings)
        address = (listener.family, listener.type, listener.proto, listener.getsockname())
        super().__init__(app, _sock=listener, adj=adjustments, sockinfo=address, bind_socket=False)  # pyright: ignore

    def readable(self) -> bool:
        """Whether to accept connections now."""
        if not super().readable():
            return False
        if len(self.active_channels) < self.most_connections or self._droppable():
            return True
        if self._idle():  # Look again soon, since no event marks the end of their grace.
            time.sleep(_PAUSE_SECONDS)
            self.pull_trigger()
        return False

    def handle_accept(self) -> None:
        droppable = None
        for _ in range(_ACCEPTED_AT_ONCE):
            count = len(self.active_channels)
            if count >= self.most_connections:
                droppable = self._droppable() if droppable is None else droppable
                if not droppable:
                    return
            super().handle_accept()
            if len(self.active_channels) == count:
                return
            if droppable:
                droppable.pop().drop()

    def _idle(self) -> list[_Channel]:
        channels = self.active_channels.values()
        return [channel for channel in channels if not channel.requests and not channel.will_close]

    def _droppable(self) -> list[_Channel]:
        """The idle connections whose grace has passed, with the one that has been silent longest last."""
        cutoff = time.monotonic() - _GRACE_SECONDS
        past_grace = (channel for channel in self._idle() if channel.idle_since < cutoff)
        return sorted(past_grace, key=lambda channel: channel.last_activity, reverse=True)


def _most_connections() -> int:
    """How many connections to keep: at most half of the files that the process may have open."""
    allowed = system.open_file_limit()
    return _MOST_CONNECTIONS if allowed is None else min(_MOST_CONNECTIONS, allowed // 2)
