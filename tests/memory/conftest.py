import pytest
from support.notes import LocalMemory
from support.repo import Repo, function
from support.sharing import Member


@pytest.fixture
def notes(repo, isolated):
    return LocalMemory(repo.root)


@pytest.fixture
def ada(tmp_path, isolated, parser_in_process):
    """A member of a team, in a repository with one commit."""
    repo = Repo(tmp_path / "ada")
    repo.write("billing.py", f"{function('total', 'return sum(prices)')}\n\n{function('refund', 'return -amount')}")
    repo.commit()
    return Member(repo.root)
