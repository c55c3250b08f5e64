"""A reviewed run in the formats that analysts' tools read."""
