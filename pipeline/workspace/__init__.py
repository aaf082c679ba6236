"""Settings, state paths, and which files count."""
