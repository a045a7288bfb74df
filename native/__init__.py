"""Inner loops as machine code, and the count of their work."""
