"""The checks before a match."""
