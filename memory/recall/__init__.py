"""Finding items by words and by meaning."""
