"""The user's data: collections of items in one SQLite database, durable, versioned and optionally encrypted."""
