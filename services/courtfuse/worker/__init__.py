"""Runs replays, refinement, adaptation and videos as queued jobs."""
