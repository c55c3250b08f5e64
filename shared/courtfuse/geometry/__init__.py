"""Courts, cameras and boxes. Metres on the floor, pixels in the picture, and no I/O."""
