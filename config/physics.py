"""Constants of nature."""

GRAVITY = 9.81  # m/s²
