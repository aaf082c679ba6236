# TEMPORARY: the whole module. Use Skip.explanation.
from .skips import Skip

EXPLANATIONS = {skip: skip.explanation for skip in Skip}
