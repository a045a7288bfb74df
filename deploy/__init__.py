"""Flashing the board and installing on the Raspberry Pi."""
