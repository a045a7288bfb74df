"""The flight log: what goes into it, and how it is written, read and played back."""
