"""From the boxes of several cameras to places on the floor, one instant at a time. No I/O."""
