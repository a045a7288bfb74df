"""A MicroPython board on a pseudo-terminal, wired to the fake chips."""
