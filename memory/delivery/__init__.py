"""Which notes arrive unasked. Hooks, the proxy and MCP replies share one evaluator, one ledger and one budget."""
