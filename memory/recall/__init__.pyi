from .engine import Hit as Hit, Query as Query, Recall as Recall
from .filling import fill_vectors as fill_vectors, put_vector as put_vector, vectors_owed as vectors_owed
from .fit import fitting as fitting
from .loading import (
    ModelLoader as ModelLoader,
    memory_fingerprint as memory_fingerprint,
    vectors_are_allowed as vectors_are_allowed,
)
from .meaning import Meaning as Meaning
from .vectors import Vectors as Vectors

# isort: split
# TEMPORARY: other owners' tests and benchmarks use these.
from .choosing import Chooser as Chooser
from .meaning import unit as unit
