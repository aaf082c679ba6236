import pytest
from support.notes import Notes


@pytest.fixture
def notes(repo, isolated):
    return Notes(repo.root)
