"""The suction wall climber, reconstructed from Wang Xuejun and Zhang Fan."""
