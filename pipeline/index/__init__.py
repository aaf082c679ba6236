"""The catalog, the shards that workers write, and the replica that reads them."""
