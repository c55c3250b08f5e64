"""A camera from the painted lines in its picture: strokes, straight lines, guesses, and a fit of the whole court."""
