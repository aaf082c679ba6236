"""Conversation memory: every turn is kept, and the few that matter go back into the context."""
