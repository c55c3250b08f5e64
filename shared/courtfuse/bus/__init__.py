"""Messages, and the loop that connects a stage to Redis Streams. The only package that imports redis."""
