"""Getting the model ready in a short-lived process, while lexical indexing goes on."""

import subprocess
import time

from ..pipeline.embedding import EmbeddingModel
from ..pipeline.errors import VectrError
from ..pipeline.index import IndexFolder, Topic
from ..pipeline.workspace import Workspace
from .processes import spawn

# The pause after a failure, which doubles with each. Probing an endpoint is cheap, so it begins shorter.
_FIRST_RETRY_SECONDS = 30
_FIRST_PROBE_RETRY_SECONDS = 2
_LONGEST_RETRY_SECONDS = 900


def _model_of(role: str) -> tuple[EmbeddingModel, Topic]:
    """The model that the role `model` or `memory-model` builds, and the topic of its errors."""
    if role == "model":
        return EmbeddingModel(), Topic.MODEL_ERROR
    return EmbeddingModel.for_memory(), Topic.MEMORY_MODEL_ERROR


class ModelBuilder:
    """The watcher's side: it starts the process that builds a model, and again after a failure."""

    def __init__(self, workspace: Workspace, role: str = "model") -> None:
        self._role = role
        self._model, self._error_topic = _model_of(role)
        self._root = workspace.root
        self._index = IndexFolder(workspace.state)
        self._process: subprocess.Popen[bytes] | None = None
        self._next_try = 0.0
        self._pause = _FIRST_PROBE_RETRY_SECONDS if self._model.choice.url else _FIRST_RETRY_SECONDS

    def ensure_built(self) -> bool:
        """Whether the model is ready. If it is not, this sees to it that it will be, without waiting."""
        if self._process is not None and (exit_code := self._process.poll()) is not None:
            self._process = None
            if exit_code:
                self._record_failure(exit_code)
        if self._model.manifest():
            if self._next_try:  # Another workspace may have got the model that we could not.
                self._next_try = 0
                with self._index.open_catalog() as catalog:
                    catalog.post_notice(self._error_topic, "")
            return True
        if self._process is None and time.monotonic() >= self._next_try:
            self._process = spawn(self._role, self._root)
        return False

    def _record_failure(self, exit_code: int) -> None:
        self._next_try = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, _LONGEST_RETRY_SECONDS)
        with self._index.open_catalog() as catalog:
            catalog.post_notice(Topic.MODEL_PROGRESS, "")
            if self._error_topic not in catalog.notices():
                catalog.post_notice(self._error_topic, f"building the model ended with code {exit_code}")


def build_model(workspace: Workspace, role: str) -> None:
    """The short-lived process: download and build the model, with notices for status."""
    catalog = IndexFolder(workspace.state).open_catalog()
    model, error_topic = _model_of(role)

    def report(done: int, total: int) -> None:
        catalog.post_notice(error_topic, "")
        of_total = f" of {total / 1e6:.0f}" if total else ""
        catalog.post_notice(Topic.MODEL_PROGRESS, f"downloading the model: {done / 1e6:.0f}{of_total} MB")

    catalog.post_notice(Topic.MODEL_PROGRESS, "getting the model ready")
    try:
        model.prepare(report)
        catalog.post_notice(error_topic, "")
    except VectrError as error:
        catalog.post_notice(error_topic, str(error))
        raise
    except Exception as error:
        catalog.post_notice(error_topic, f"could not build {model.name}: {error}")
        raise
    finally:
        catalog.post_notice(Topic.MODEL_PROGRESS, "")
