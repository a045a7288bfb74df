"""What `pcrobot check` and `pcrobot.check` share: find the climb and the robot, and assess them."""

import math
from collections.abc import Callable
from typing import Any

from config.calibration_store import CalibrationStore
from config.pole import THICKNESS_MM
from config.robot import Robot
from pcrobot.bench.rehearsal import rehearsed
from runtime.backends.simulated import saved_calibration
from runtime.check.assessment import assess_scenario
from runtime.flight import Flight
from runtime.lock import kept_folder, robot_folder
from runtime.resuming import Earlier


def with_any_jaws(robot: Robot) -> Robot:
    """For reading a pole that may not fit: that is an answer here, and not a mistake."""
    gait = robot.gait.replaced(jaw_range_mm=THICKNESS_MM)
    long_faces = 250.0, 250 * math.tan(robot.gripper.slope)
    gripper = robot.gripper.replaced(face_mm=long_faces)
    return robot.replaced(gait=gait, gripper=gripper)


def check_climb(flight: Flight, tell: Callable[[str], None] = lambda news: None) -> dict[str, Any]:
    """It opens no hardware. Only a build with no world needs the simulator, to be set up in."""
    if flight.world:
        kept_folder(flight.sim, flight.world)  # which refuses one that cannot be meant
    if flight.sim:
        with rehearsed(flight, tell, mounted=False) as ready:
            calibration = saved_calibration(flight.robot, flight.seed, ready.world)
    else:
        calibration = CalibrationStore.real().load()
    earlier = Earlier.if_usable(robot_folder(flight.sim, flight.world))
    budget = earlier.budget(flight.robot, earlier.stored.clock_s) if earlier else None
    found = assess_scenario(flight.robot, flight.scenario, calibration, flight.pace, budget)
    return found.as_json(flight.and_back)
