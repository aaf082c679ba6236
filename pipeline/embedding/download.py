"""Fetching a model's files from Hugging Face."""

import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError
from huggingface_hub.file_download import repo_folder_name

from ..errors import VectrError
from .conventions import FILES, read_json

WEIGHTS = "model.safetensors"
_READY_GRAPHS = ("onnx/model.onnx", "model.onnx")

Report = Callable[[int, int], None]


def ready_graph(folder: Path) -> Path | None:
    return next((folder / each for each in _READY_GRAPHS if (folder / each).is_file()), None)


def fetch_model(name: str, report: Report, route: str = "builtin") -> Path:
    """The folder with the model's files. `report` gets the bytes so far and the total, or 0 if unknown."""
    if Path(name).is_dir():
        return Path(name)
    try:
        folder = Path(hf_hub_download(name, "config.json")).parent
        hf_hub_download(name, "tokenizer.json")
        for optional in FILES:
            with _if_it_exists():
                hf_hub_download(name, optional)
        is_ours = read_json(folder / "config.json").get("model_type") == "modernbert"
        wanted = (
            [WEIGHTS] if route == "optimum" else [WEIGHTS, *_READY_GRAPHS] if is_ours else [*_READY_GRAPHS, WEIGHTS]
        )
        for file in wanted:
            with _if_it_exists():
                if not (folder / file).exists():
                    _download_large(name, file, report)
                if file != WEIGHTS:
                    hf_hub_download(name, f"{file}_data")
            if (folder / file).exists():
                break
    except Exception as error:  # The HTTP library under the hub's client differs between its releases.
        cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else _root_cause(error)
        raise VectrError(f"could not download {name} from Hugging Face: {cause}") from error
    return folder


@contextlib.contextmanager
def _if_it_exists() -> Iterator[None]:
    try:
        yield
    except EntryNotFoundError:
        pass
    except HfHubHTTPError as error:
        if error.response.status_code not in (403, 404):
            raise


def _download_large(name: str, file: str, report: Report) -> None:
    total = get_hf_file_metadata(hf_hub_url(name, file)).size or 0
    blobs = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model"), "blobs")
    with ThreadPoolExecutor(1) as pool:
        # The client keeps a partial file under another name until it is whole.
        download = pool.submit(hf_hub_download, name, file)
        while wait([download], timeout=0.2).not_done:
            with contextlib.suppress(OSError, ValueError):
                report(
                    max((part.stat() for part in blobs.glob("*.incomplete")), key=lambda s: s.st_mtime).st_size,
                    total,
                )
        download.result()


def _root_cause(error: BaseException) -> str:
    while error.__cause__ is not None and not str(error).startswith(("401", "403", "404")):
        error = error.__cause__
    return (str(error).strip() or type(error).__name__).splitlines()[0]
