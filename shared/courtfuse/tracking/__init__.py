"""Following people through time. No I/O."""
