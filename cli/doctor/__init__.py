"""The checks behind `vectr doctor`. Each only looks, and names the command that mends what it finds."""
