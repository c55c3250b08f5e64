"""Runs replays, refinement, adaptation, reports and videos as queued jobs."""
