"""What the players tell about the cameras: their clocks, their aim, and whether one was knocked."""
