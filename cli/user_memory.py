"""What the commands on the per-user store share. They need no daemon, and leave many vectors to workers."""

import time
from collections.abc import Callable

from ..api.client import Client, UnreachableError
from ..api.service import Call, Service
from ..pipeline.errors import VectrError
from ..pipeline.workspace import Workspace
from ..workers import VectorKeeper, empty_workspace
from .output import notify
from .progress import Progress

_POLL_SECONDS = 0.25
_STALLED_SECONDS = 60


def user_call() -> Call:
    return Call(Service(Workspace([empty_workspace()])), "cli")


def await_vectors(count_owed: Callable[[], int]) -> int:
    """Returns how many are still owed, where they cannot be had now or the user will not wait."""
    total = owed = count_owed()
    if not owed:
        return 0
    notify("The text is saved, and searchable by words. Adding vectors; Ctrl-C leaves them for later.")
    keeper, last_note, noted_at = VectorKeeper(), "", time.monotonic()
    try:
        with Progress("Vectors") as progress:
            while owed := count_owed():
                keeper.step()
                if (note := _model_progress(keeper)) != last_note:
                    last_note, noted_at = note, time.monotonic()
                if min(keeper.stalled_seconds, time.monotonic() - noted_at) > _STALLED_SECONDS:
                    log = keeper.instance and keeper.instance.launch.workspace.state.log
                    raise VectrError(f"the workers are making no progress (see {log})")
                total = max(total, owed)
                progress.show(total - owed, total, note)
                time.sleep(_POLL_SECONDS)
            progress.show(total, total)
    except KeyboardInterrupt:
        pass
    except VectrError as error:
        notify(f"Vectors are delayed: {error}")
    finally:
        keeper.release()
    return owed


def _model_progress(keeper: VectorKeeper) -> str:
    if keeper.instance is None:
        return ""
    try:
        status = Client.of(keeper.instance).status()
    except UnreachableError:
        return ""
    if status.model_error:
        raise VectrError(status.model_error)
    return status.model_progress or ""
