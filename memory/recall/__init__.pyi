from .engine import Chooser as Chooser, Hit as Hit, Query as Query, Recall as Recall
from .loader import (
    ModelLoader as ModelLoader,
    fill_vectors as fill_vectors,
    memory_fingerprint as memory_fingerprint,
    put_vector as put_vector,
    vectors_are_allowed as vectors_are_allowed,
    vectors_owed as vectors_owed,
)
from .semantic import Meaning as Meaning, Vectors as Vectors, unit as unit
