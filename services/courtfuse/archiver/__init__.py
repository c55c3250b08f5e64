"""Stores boxes and positions as they pass, and gives a receipt for each part."""
