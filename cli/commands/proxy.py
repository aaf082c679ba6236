"""proxy."""

import contextlib
from argparse import Namespace

from ...api.client import Client
from ...api.proxy import Injector, Relay, serve_proxy, settings
from ...pipeline.errors import VectrError
from ...pipeline.web import is_loopback, shown_url
from ...workers import listen_at
from ..asking import local_call
from ..locating import find_instance, find_remote
from ..output import log_as, notify


def proxy(arguments: Namespace) -> int:
    log_as("proxy")
    host, port = arguments.host or settings.host(), arguments.port or settings.port()
    if not is_loopback(host):
        raise VectrError(f"The proxy reads your conversations, so it listens only on loopback, and not on {host}.")
    where = Namespace(path=arguments.path, port=arguments.daemon_port)
    instance = find_instance(where)
    if find_remote(where) or (instance and not is_loopback(instance.launch.host)):
        raise VectrError("The proxy is for one person on one machine, and this workspace is in team mode.")

    def find_daemon() -> Client | None:
        found = find_instance(where)
        return Client.of(found) if found and is_loopback(found.launch.host) else None

    upstream = arguments.upstream or settings.upstream()
    service = local_call(where if instance else Namespace(path=arguments.path, port=None)).service
    service.memory()  # A wrong key is reported now.
    adds_notes = settings.inject() and not arguments.no_inject
    relay = Relay(upstream, Injector(lambda: service.memory().store, find_daemon, adds_notes))
    try:
        listener = listen_at(host, port)
    except OSError as error:
        raise VectrError(f"The proxy cannot listen on port {port}: {error.strerror}.") from None
    notify(f"Relaying to {shown_url(upstream)}. Ctrl-C stops it. In the agent's shell, run:")
    print(f"export ANTHROPIC_BASE_URL=http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
    if instance is None:
        notify("Vectr is not running, so no new note is added until `vectr start`.")
    with contextlib.suppress(KeyboardInterrupt):
        serve_proxy(listener, relay)
    return 0
