import contextlib

import pytest
from support.agents import AGENTS, LoopbackNetwork, install_programs


@pytest.fixture(scope="session")
def programs():
    return install_programs()


@pytest.fixture
def network(isolated):
    with contextlib.closing(LoopbackNetwork()) as network:
        yield network


@pytest.fixture(params=AGENTS)
def agent(request, network, programs):
    """Each of the three. To choose: `@pytest.mark.parametrize("agent", ["claude"], indirect=True)`."""
    with contextlib.closing(AGENTS[request.param](programs, network)) as agent:
        yield agent
