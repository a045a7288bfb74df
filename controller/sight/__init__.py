"""Climbing by sight: watch the pole, look where the map is unsure, and choose each step."""
