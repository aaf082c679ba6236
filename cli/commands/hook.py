# TEMPORARY: tests/pipeline/test_git.py imports this.
from .hooks import note_commit as note_commit
