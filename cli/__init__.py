"""The vectr command."""
