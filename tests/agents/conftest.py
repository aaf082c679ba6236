import contextlib
import functools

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


@pytest.fixture
def daemon(agent, shop, network):
    """Calls an operation of the daemon of `shop`, which is set up as a user would: start, hooks, then approvals."""
    shop.commit()
    port = network.start_vectr(shop.root, "--editor", agent.name)
    network.vectr("init", "--hooks", "--editor", agent.name, cwd=shop.root)
    agent.approve(shop.root)
    return functools.partial(network.call, port)
