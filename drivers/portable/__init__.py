"""Chip drivers that run under both CPython and MicroPython, and allocate nothing as they run."""
