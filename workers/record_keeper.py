"""Keeping the small files by which a running instance is found and restarted."""

import contextlib
import sqlite3

from ..pipeline.index import IndexFolder, note_repair
from ..pipeline.workspace import MARKER
from .instance import Instance, last_launch, running, save_instance, save_launch
from .ports import keep_port, kept_port


class RecordKeeper:
    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self._state = instance.launch.workspace.state

    def mend(self) -> bool:
        """False once the state folder is deleted, as by a cache cleaner, or has passed to another instance."""
        recorded = running(self._state)
        if not (self._state.path / MARKER).exists() or (recorded and recorded.pid != self.instance.pid):
            return False
        if recorded and recorded.launch == self.instance.launch:
            self.instance = recorded  # The API adds its port.
        with contextlib.suppress(OSError, sqlite3.Error):  # On a full disk, the next round tries again.
            if mended := self._rewrite(recorded):
                with contextlib.closing(IndexFolder(self._state).connect()) as db:
                    note_repair(db, f"record of the {' and '.join(mended)}")
        return True

    def _rewrite(self, recorded: Instance | None) -> list[str]:
        instance, launch, mended = self.instance, self.instance.launch, []
        if recorded != instance:
            save_instance(instance)
            mended.append("instance")
        if last_launch(self._state) is None:
            save_launch(launch)
            mended.append("launch")
        if instance.port and not launch.temporary and kept_port(self._state) != instance.port:
            keep_port(self._state, instance.port)
            mended.append("port")
        return mended
