"""The real Claude Code, Codex and Gemini CLI, run against a scripted stand-in for the model.

    def test_a_search_reaches_the_model(agent, shop, network):
        network.start_vectr(shop.root, "--editor", agent.name)
        agent.approve(shop.root)
        run = agent.run("Find refunds", agent.call("vectr_search", query="refund"), cwd=shop.root)
        assert "def refund_invoice" in run.last.text

The fixtures are in tests/agents/conftest.py. Everything runs in `network`, which has loopback alone, so Vectr must be
started there too. Start reading at `agent.py`.
"""

from .claude import ClaudeCode
from .codex import Codex
from .gemini import GeminiCli
from .network import LoopbackNetwork
from .programs import install_programs

AGENTS = {agent.name: agent for agent in (ClaudeCode, Codex, GeminiCli)}

__all__ = ["AGENTS", "ClaudeCode", "Codex", "GeminiCli", "LoopbackNetwork", "install_programs"]
