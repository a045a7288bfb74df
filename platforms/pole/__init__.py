"""The paper's analysis of the pole climber, on which no climb depends."""
