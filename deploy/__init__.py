"""Flashing the board and installing on the Pi."""
