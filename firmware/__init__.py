"""The spine, the wire protocol and the board's entry point, in MicroPython's subset."""
