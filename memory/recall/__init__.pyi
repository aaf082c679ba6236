from .engine import FilteredTop as FilteredTop, Recall as Recall, RecallHit as RecallHit, RecallQuery as RecallQuery
from .loader import (
    ModelLoader as ModelLoader,
    count_pending_vectors as count_pending_vectors,
    fill_vectors as fill_vectors,
    memory_fingerprint as memory_fingerprint,
    put_vector as put_vector,
    vectors_are_allowed as vectors_are_allowed,
)
from .semantic import CalibratedModel as CalibratedModel, Vectors as Vectors, unit as unit
