"""Moving and measuring the robot on the bench, and the arithmetic of calibrating it."""
