import pytest
from support.notes import LocalMemory


@pytest.fixture
def notes(repo, isolated):
    return LocalMemory(repo.root)
