"""What a flight's frames show of the pole: its unrolled face, and photographs."""
