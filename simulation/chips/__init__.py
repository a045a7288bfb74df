"""Register-level stand-ins for the robot's I2C chips and their bus."""
