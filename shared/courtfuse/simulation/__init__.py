"""Simulated matches with exact truth, as a detector's boxes or as video. Everything follows from a seed."""
