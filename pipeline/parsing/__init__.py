"""From a file's text to definitions, chunks and index terms."""
