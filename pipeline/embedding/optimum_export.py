# pyright: reportMissingImports=false
"""Exports and quantizes any encoder with optimum, from the `export` extra."""

import tempfile
from importlib.util import find_spec
from pathlib import Path

from ..errors import VectrError


def export_float32(source: Path, folder: Path) -> Path:
    if find_spec("optimum") is None:
        raise VectrError("VECTR_EMBED_ROUTE=optimum needs Vectr installed with its `export` extra")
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
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        exported = export_float32(source, Path(scratch))
        from optimum.onnxruntime import ORTQuantizer
        from optimum.onnxruntime.configuration import AutoQuantizationConfig

        # Without these two options, granite's vectors keep a cosine of only 0.89 to the original's.
        recipe = AutoQuantizationConfig.avx2(is_static=False, per_channel=True, reduce_range=True)
        ORTQuantizer.from_pretrained(scratch, file_name=exported.name).quantize(recipe, save_dir=scratch)
        Path(scratch, "model_quantized.onnx").replace(target)
