# pyright: reportMissingImports=false
"""Exports and quantizes any encoder with optimum, from the `export` extra."""

import tempfile
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...errors import VectrError
from .conventions import UnsupportedModelError, read_json
from .modernbert_config import TRANSFORMERS_5_KEYS, can_build, depends_on, is_modernbert, refuse_custom_code


def is_installed() -> bool:
    return find_spec("optimum") is not None


def keys_unknown_to_transformers_4(config: dict[str, Any]) -> list[str]:
    """The keys that shape this model, and that transformers 4 would silently ignore."""
    newer_keys = TRANSFORMERS_5_KEYS if is_modernbert(config) else ["rope_parameters"]
    stated = [key for key in newer_keys if config.get(key)]
    return stated if depends_on(config, stated) else []


def _check_config(config: dict[str, Any]) -> None:
    """Refuse a model that optimum would export wrongly."""
    refuse_custom_code(config)
    if version("transformers").startswith("4.") and (keys := keys_unknown_to_transformers_4(config)):
        problem = f"optimum uses transformers 4, which ignores {' and '.join(keys)} in config.json"
        if can_build(config):
            raise VectrError(f"{problem}. Unset VECTR_EMBED_ROUTE (for memory, VECTR_MEMORY_EMBED_ROUTE)")
        raise UnsupportedModelError(problem)


def export_float32(source: Path, folder: Path) -> Path:
    """Export the model in `source` to an unquantized graph in `folder`, and return the graph's path."""
    if not is_installed():
        raise VectrError("VECTR_EMBED_ROUTE=optimum needs Vectr installed with its `export` extra")
    _check_config(read_json(source / "config.json"))
    from optimum.exporters.onnx import main_export

    main_export(
        str(source),
        folder,
        task="feature-extraction",
        library_name="transformers",
        dtype="fp32",
        do_validation=False,
    )
    return folder / "model.onnx"


def build_graph(source: Path, target: Path) -> None:
    """Export the model in `source`, and write its 8-bit graph to `target`."""
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        exported = export_float32(source, Path(scratch))
        from optimum.onnxruntime import ORTQuantizer
        from optimum.onnxruntime.configuration import AutoQuantizationConfig

        # Without these two options, granite's vectors keep a cosine of only 0.89 to the original's.
        recipe = AutoQuantizationConfig.avx2(is_static=False, per_channel=True, reduce_range=True)
        ORTQuantizer.from_pretrained(scratch, file_name=exported.name).quantize(recipe, save_dir=scratch)
        Path(scratch, "model_quantized.onnx").replace(target)
