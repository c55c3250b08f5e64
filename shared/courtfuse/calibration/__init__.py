"""Solving a camera from what is known about its picture."""
