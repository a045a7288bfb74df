"""What a flight leaves behind, and the commands that pick it up from there."""
