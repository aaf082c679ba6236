"""Notes: what they are, how they are saved, found and retired."""
