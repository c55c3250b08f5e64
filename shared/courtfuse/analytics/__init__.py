"""What players and teams did, from their positions. Times are ticks: whole frame periods of the run."""
