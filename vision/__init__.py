"""From camera frames to a map of obstacles."""
