"""What a caller can ask for, and the ways in."""
