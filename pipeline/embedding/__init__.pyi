from .cache import (
    VectorCache as VectorCache,
    are_unit_vectors as are_unit_vectors,
    cache_files as cache_files,
    counts_by_day as counts_by_day,
    pack as pack,
    read_archive as read_archive,
    text_hash as text_hash,
    unpack as unpack,
    write_archive as write_archive,
)
from .model import EmbeddingModel as EmbeddingModel
from .types import (
    Backend as Backend,
    DamagedModelError as DamagedModelError,
    Manifest as Manifest,
    ModelChoice as ModelChoice,
)
