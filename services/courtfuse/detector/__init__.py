"""Decodes segments and finds the people in them. Any number of detectors share the work."""
