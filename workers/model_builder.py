"""Getting the model ready in a short-lived process, while the first tier goes on."""

import subprocess
import time
from contextlib import closing

from ..pipeline.embedding import ModelFolder
from ..pipeline.errors import VectrError
from ..pipeline.index import IndexFolder, Topic, post_notice, read_notices
from ..pipeline.workspace import Workspace
from .children import spawn

_FIRST_RETRY_SECONDS = 30
_FIRST_PROBE_RETRY_SECONDS = 2
_LAST_RETRY_SECONDS = 900


def _model_of(role: str) -> tuple[ModelFolder, Topic]:
    if role == "model":
        return ModelFolder(), Topic.MODEL_ERROR
    return ModelFolder.for_memory(), Topic.MEMORY_MODEL_ERROR


class ModelBuilder:
    def __init__(self, workspace: Workspace, role: str = "model") -> None:
        self._role = role
        self._model, self._errors = _model_of(role)
        self._root = workspace.root
        self._index = IndexFolder(workspace.state)
        self._process: subprocess.Popen[bytes] | None = None
        self._next_try = 0.0
        self._pause = _FIRST_PROBE_RETRY_SECONDS if self._model.choice.url else _FIRST_RETRY_SECONDS

    def is_ready(self) -> bool:
        """If the model is not, this sees to it that it will be."""
        if self._process is not None and (code := self._process.poll()) is not None:
            self._process = None
            if code:
                self._note_failure(code)
        if self._model.manifest():
            if self._next_try:  # Another workspace may have got the model that we could not.
                self._next_try = 0
                with closing(self._index.connect()) as db:
                    post_notice(db, self._errors, "")
            return True
        if self._process is None and time.monotonic() >= self._next_try:
            self._process = spawn(self._role, self._root)
        return False

    def _note_failure(self, exit_code: int) -> None:
        self._next_try = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, _LAST_RETRY_SECONDS)
        with closing(self._index.connect()) as db:
            post_notice(db, Topic.MODEL_PROGRESS, "")
            if self._errors not in read_notices(db):
                post_notice(db, self._errors, f"building the model ended with code {exit_code}")


def build_model(workspace: Workspace, role: str) -> None:
    from ..pipeline.embedding import prepare_model

    db, (model, errors) = IndexFolder(workspace.state).connect(), _model_of(role)

    def report(done: int, total: int) -> None:
        post_notice(db, errors, "")
        of_total = f" of {total / 1e6:.0f}" if total else ""
        post_notice(db, Topic.MODEL_PROGRESS, f"downloading the model: {done / 1e6:.0f}{of_total} MB")

    post_notice(db, Topic.MODEL_PROGRESS, "getting the model ready")
    try:
        prepare_model(model, report)
        post_notice(db, errors, "")
    except VectrError as error:
        post_notice(db, errors, str(error))
        raise
    except Exception as error:
        post_notice(db, errors, f"could not build {model.name}: {error}")
        raise
    finally:
        post_notice(db, Topic.MODEL_PROGRESS, "")
