"""Camera frames drawn from the simulated robot's true pose, without OpenGL."""
