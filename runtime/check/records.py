"""What is known of a robot without opening it: its calibration, and its heat and battery."""

from contextlib import suppress
from pathlib import Path

from config.calibration import Calibration
from config.calibration_store import CalibrationStore
from config.robot import Robot
from controller.budget import Budget
from runtime import checkpoints
from runtime.backends.simulated import saved_calibration
from runtime.lock import robot_folder
from runtime.resuming import Earlier


def calibration_of(robot: Robot, sim: bool, seed: int, world: Path | None) -> Calibration:
    return saved_calibration(robot, seed, world) if sim else CalibrationStore.real().load()


def budget_of(robot: Robot, sim: bool, world: Path | None) -> Budget:
    """Cold jaws and a full pack, unless its record says otherwise."""
    folder = robot_folder(sim, world)
    with suppress(checkpoints.UnknownPlaceError):
        if earlier := folder and Earlier.on_record(folder):
            return earlier.budget(robot, earlier.stored.clock_s)
    return Budget(robot.endurance)
