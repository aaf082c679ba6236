"""Fetching a model's files from Hugging Face."""

import contextlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import EntryNotFoundError
from huggingface_hub.file_download import repo_folder_name

from ..errors import VectrError

WEIGHTS = "model.safetensors"
POOLING = "1_Pooling/config.json"

Report = Callable[[int, int], None]


def fetch_model(name: str, report: Report) -> Path:
    """The folder with the model's files. `report` gets the bytes so far and the total, or 0 if unknown."""
    if Path(name).is_dir():
        return Path(name)
    try:
        folder = Path(hf_hub_download(name, "config.json")).parent
        hf_hub_download(name, "tokenizer.json")
        with contextlib.suppress(EntryNotFoundError):
            hf_hub_download(name, POOLING)
        if not (folder / WEIGHTS).exists():
            _download_weights(name, report)
    except Exception as error:  # The HTTP library under the hub's client differs between its releases.
        cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else _root_cause(error)
        raise VectrError(f"could not download {name} from Hugging Face: {cause}") from error
    return folder


def _download_weights(name: str, report: Report) -> None:
    total = get_hf_file_metadata(hf_hub_url(name, WEIGHTS)).size or 0
    blobs = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model"), "blobs")
    with ThreadPoolExecutor(1) as pool:
        # The client keeps a partial file under another name until it is whole.
        download = pool.submit(hf_hub_download, name, WEIGHTS)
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
