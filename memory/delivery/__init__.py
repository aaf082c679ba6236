"""Which notes arrive unasked. Hooks, the proxy and MCP replies share one evaluator, one ledger and one budget."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
