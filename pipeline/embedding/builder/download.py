"""Fetching a model's files from Hugging Face."""

import contextlib
import hashlib
import inspect
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from huggingface_hub import constants, hf_hub_download
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, LocalEntryNotFoundError
from huggingface_hub.utils.tqdm import tqdm

from ...errors import VectrError
from ..types import ProgressCallback, ignore_progress
from .conventions import SETTINGS_FILES, UnsupportedModelError, pooling_file, read_json
from .modernbert_config import can_build

WEIGHTS = "model.safetensors"
_BUNDLED_GRAPHS = ("onnx/model.onnx", "model.onnx")

# The default model is held to one revision, so that every machine gets the vectors that were tested and shared.
_PINNED_MODEL = "ibm-granite/granite-embedding-small-english-r2"
_PINNED_REVISION = "2ab6fa8ea2d674564defd37171ae19079b864b33"
_PINNED_SHA256 = {
    "config.json": "154518e6452854eb11123ce433d165f2773437aa0f36935d2204249b2c327198",
    "tokenizer.json": "6c8aaa9a542084f2457eab775d4eeb51f92a70c0fd9de28d5edb0ddec3c08d30",
    "modules.json": "0580fad756940809b1bc064ce1e7c1275c8b0dd80869562fe0abeb6f7059cb97",
    "1_Pooling/config.json": "7fae3727656cff4a760964a58f1e4b31695c97c75d2e26346df32a87d494bbca",
    "sentence_bert_config.json": "23aa234ef6021d513cdf56947c07aaa6977000d85dcd1fd423f650b3382a39ca",
    WEIGHTS: "dcbfaf2ee50d358763cbc0c08e5b045ecbf6aeb02dc0e86ffb910029bf9ebb5f",
}

# The `export` extra holds the client at a release from before it had this hook. Progress is not reported then.
_HAS_PROGRESS_HOOK = "tqdm_class" in inspect.signature(hf_hub_download).parameters


def bundled_graph(folder: Path) -> Path | None:
    """The ONNX graph that came with a model's files, if any."""
    return next((folder / each for each in _BUNDLED_GRAPHS if (folder / each).is_file()), None)


def fetch_model(name: str, report: ProgressCallback = ignore_progress, route: str = "builtin") -> Path:
    """Download what the route needs of a model, and return the folder with its files. A local folder is used as is."""
    if Path(name).is_dir():
        return Path(name)
    try:
        return _fetch_pinned(name, report) if name == _PINNED_MODEL else _fetch_latest(name, report, route)
    except UnsupportedModelError as error:
        raise error.refusal(name) from None
    except VectrError:
        raise
    except Exception as error:  # The HTTP library under the hub's client differs between its releases.
        cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else _root_cause(error)
        raise VectrError(f"could not download {name} from Hugging Face: {cause}") from error


def _fetch_pinned(name: str, report: ProgressCallback) -> Path:
    """Download the default model, and check each file against its known hash."""
    try:
        revision = _PINNED_REVISION
        folder = Path(hf_hub_download(name, "config.json", revision=revision)).parent
    except (EntryNotFoundError, HfHubHTTPError):
        # A mirror, or a cache filled from one, may have only the main branch. The hashes tell if that is the same.
        revision = "main"
        folder = Path(hf_hub_download(name, "config.json")).parent
    for file, expected in _PINNED_SHA256.items():
        if file == WEIGHTS and not (folder / file).exists():
            _download_with_progress(name, file, report, revision)
        elif not (folder / file).exists():
            hf_hub_download(name, file, revision=revision)
        with (folder / file).open("rb") as contents:
            if hashlib.file_digest(contents, "sha256").hexdigest() != expected:
                raise VectrError(
                    f"{file} of {name} is not that of revision {_PINNED_REVISION[:7]}, which Vectr uses. "
                    f"Delete {folder.parents[1]} to download it again, or set VECTR_EMBED_MODEL={folder} "
                    "to use these files as they are"
                )
    return folder


def _fetch_latest(name: str, report: ProgressCallback, route: str) -> Path:
    """Download any other model: its small files, and the first form of its weights that suits the route."""
    folder = Path(hf_hub_download(name, "config.json")).parent
    hf_hub_download(name, "tokenizer.json")
    if route == "optimum":
        candidates = [WEIGHTS]
    elif can_build(read_json(folder / "config.json")):
        candidates = [WEIGHTS, *_BUNDLED_GRAPHS]
    else:
        candidates = [*_BUNDLED_GRAPHS, WEIGHTS]
    # The weights come last, so a cache that has them has every small file that exists, and serves with no network.
    is_cached = any((folder / file).exists() for file in candidates)
    for file in SETTINGS_FILES:
        with _skipping_absent_file(is_cached):
            hf_hub_download(name, file)
    with _skipping_absent_file(is_cached):
        hf_hub_download(name, pooling_file(folder))
    for file in candidates:
        with _skipping_absent_file(is_cached):
            if not (folder / file).exists():
                _download_with_progress(name, file, report)
            if file != WEIGHTS:  # A large graph keeps its weights in a file beside it.
                hf_hub_download(name, f"{file}_data")
        if (folder / file).exists():
            break
    return folder


@contextlib.contextmanager
def _skipping_absent_file(is_cached: bool) -> Iterator[None]:
    """Ignore the error for a file that the model does not have. Any other is raised, unless the model is cached."""
    try:
        yield
    except Exception as error:
        is_unanswered = isinstance(error, LocalEntryNotFoundError)
        cause = error.__cause__ if is_unanswered else error
        is_refused = isinstance(cause, HfHubHTTPError) and cause.response.status_code in (403, 404)
        is_absent = is_refused or isinstance(cause, EntryNotFoundError)
        is_offline = is_unanswered or constants.HF_HUB_OFFLINE
        if not (is_absent or (is_cached and is_offline)):
            raise


def _download_with_progress(name: str, file: str, report: ProgressCallback, revision: str = "main") -> None:
    class CountingBar(tqdm):
        """The client's own progress bar, which here keeps count even when it is hidden."""

        def __init__(self, **options: Any) -> None:
            self.received = options.get("initial", 0)
            super().__init__(**options)
            bars.append(self)

        def update(self, n: float | None = 1) -> bool | None:
            self.received += n or 0
            return super().update(n)

    bars: list[CountingBar] = []
    hook: dict[str, Any] = {"tqdm_class": CountingBar} if _HAS_PROGRESS_HOOK else {}
    # The client may update a bar from any thread, but `report` must be called in the caller's.
    with ThreadPoolExecutor(1) as pool:
        download = pool.submit(hf_hub_download, name, file, revision=revision, **hook)
        while wait([download], timeout=0.2).not_done:
            if bars:
                report(int(max(bar.received for bar in bars)), int(bars[0].total or 0))
        download.result()


def _root_cause(error: BaseException) -> str:
    """The first line of the innermost error, or of the first one that gives an HTTP refusal."""
    while error.__cause__ is not None and not str(error).startswith(("401", "403", "404")):
        error = error.__cause__
    return (str(error).strip() or type(error).__name__).splitlines()[0]
