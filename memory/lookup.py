# TEMPORARY: import it from memory.location.
from .location import StoreLookup as StoreLookup
