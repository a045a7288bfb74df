"""PCRobot: plan, simulate and run climbs."""
