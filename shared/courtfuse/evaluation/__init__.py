"""Tracks scored against known positions."""
