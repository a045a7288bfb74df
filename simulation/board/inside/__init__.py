"""What stands in for the ROM inside the interpreter: `machine`, the clock and the console."""
