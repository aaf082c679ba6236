"""Who defines, calls and imports what. Each file stores only its own facts; edges are resolved when asked for."""
