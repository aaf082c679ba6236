"""What a shell command line or a patch does, as far as its text tells. Nothing is ever run."""
