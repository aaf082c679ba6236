"""From a query to ranked hits, and from an id to its lines."""
