from .archive import read_archive as read_archive, write_archive as write_archive
from .cache import (
    VectorCache as VectorCache,
    are_unit_vectors as are_unit_vectors,
    cache_files as cache_files,
    counts_by_day as counts_by_day,
    pack as pack,
    text_hash as text_hash,
    unpack as unpack,
)
from .choice import Choice as Choice, memory_choice as memory_choice
from .endpoint import Endpoint as Endpoint
from .model_folder import (
    Backend as Backend,
    DamagedModelError as DamagedModelError,
    Manifest as Manifest,
    ModelFolder as ModelFolder,
)
from .preparing import prepare_model as prepare_model

# isort: split
# TEMPORARY: other owners' tests and benchmarks use these.
from .download import fetch_model as fetch_model
from .embedder import Embedder as Embedder
from .optimum_export import export_float32 as export_float32
