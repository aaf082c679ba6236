"""The knowledge base: documents in chunks, and facts in categories. It belongs to no repository."""
