# TEMPORARY: the whole module. These names have moved to loose modules of pipeline/.
# ruff: noqa: F401
from .. import settings
from ..state import StateFolder, data_root
