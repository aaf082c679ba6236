"""Editors' hooks: reading each one's dialect, and what is done at each event."""
