"""Records: texts with metadata, in named collections. They belong to no repository."""
