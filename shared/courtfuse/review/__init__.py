"""What the analyst adds to a run: names, corrections and periods. The tracks themselves are never changed."""
