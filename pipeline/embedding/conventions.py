"""How a model wants to be used: its pooling, its prompts and its length."""

import json
import re
from pathlib import Path
from typing import Any

from ..errors import VectrError
from .model_folder import Pooling

POOLING = "1_Pooling/config.json"
FILES = (POOLING, "modules.json", "config_sentence_transformers.json", "sentence_bert_config.json")
_POOLINGS: dict[str, Pooling] = {"cls_token": "cls", "lasttoken": "lasttoken", "max_tokens": "max"}
# These families state their prompts only in their model cards.
_KNOWN_PROMPTS = {
    r"\be5-(small|base|large)(?!.*instruct)": ("query: ", "passage: "),
    r"nomic-embed-text": ("search_query: ", "search_document: "),
    r"bge-\w+-en|mxbai-embed-large": ("Represent this sentence for searching relevant passages: ", ""),
}


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise VectrError(f"{path} does not parse: {error}") from None


def pooling_of(source: Path) -> Pooling:
    if any(each.get("type", "").endswith(".Dense") for each in read_json(source / "modules.json")):
        raise VectrError("it has a dense layer after its pooling, which Vectr cannot run. Serve it from an endpoint")
    stated = read_json(source / POOLING)
    for mode, pooling in _POOLINGS.items():
        if stated.get(f"pooling_mode_{mode}") or stated.get("pooling_mode") == pooling:
            return pooling
    return "mean"


def prompts_of(name: str, source: Path | None = None) -> tuple[str, str]:
    """For queries and for documents."""
    stated = (read_json(source / "config_sentence_transformers.json").get("prompts") if source else None) or {}
    prompts = stated.get("query") or "", stated.get("document") or stated.get("passage") or ""
    known = (each for pattern, each in _KNOWN_PROMPTS.items() if re.search(pattern, Path(name).name.lower()))
    return prompts if any(prompts) else next(known, prompts)


def most_tokens_of(source: Path) -> int:
    stated = read_json(source / "sentence_bert_config.json").get("max_seq_length")
    return min(512, stated or read_json(source / "config.json").get("max_position_embeddings") or 512)
