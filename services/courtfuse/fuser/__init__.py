"""Puts all cameras on one timeline and follows people through it. A run has one fuser."""
