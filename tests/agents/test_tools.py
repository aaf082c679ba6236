"""Vectr's tools, as the real agents show them to the model."""

import pytest

pytestmark = pytest.mark.full


def test_a_calls_reply_reaches_the_model(agent, shop, network):
    network.start_vectr(shop.root, "--editor", agent.name)
    agent.approve(shop.root)
    run = agent.run("Look around", agent.call("vectr_search", query="refund"), cwd=shop.root)
    assert "def refund_invoice" not in run.first.text
    assert "def refund_invoice" in run.last.text
