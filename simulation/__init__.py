"""Physics, fake chips and rendered frames, standing in for the hardware and nothing else."""
