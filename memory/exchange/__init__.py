"""Notes in and out: MEMORY.md, other Markdown, and Vectr 1.12's database."""
