"""What the IMUs would read if they were perfect."""

from config.parts import BODIES
from simulation.stepper import IMU_FIGURES


def imu_truth(world):
    """Specific force (m/s²) and turning rate (rad/s) at each IMU, in its axes: (5, 6)."""
    return world.data.sensordata[:IMU_FIGURES].reshape(len(BODIES), -1).copy()
