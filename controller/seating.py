"""Brings an open gripper onto its seat, by what the IMUs say of where it is."""

import math
from collections.abc import Callable

import numpy as np

from config.robot import GRIPPERS
from config.tuning.control import Landing, Supervision, Tracking
from controller.estimate import Estimator
from controller.faults import Fault, FaultCode
from controller.setpoints import JOINTS, changed, ramp
from controller.trajectory import Activity, TrajectoryPlayer
from planning.kinematics import joint_step, lift
from planning.motion import TICK_S, Array

LANDED = np.array(Landing.REACH) / 2

Resting = Callable[[float], Activity[None]]


def seat(
    player: TrajectoryPlayer, estimator: Estimator, tolerance: Array, rest: Resting
) -> Activity[None]:
    """Nudge the joints until the IMUs put the gripper on the pole, where the setpoint has it."""
    chain, holder, here = estimator.chain, estimator.holder, player.setpoint
    angles = here[JOINTS]
    place = np.array([chain.free_grip(angles, holder, estimator.stance[holder])[0], 0, 0])
    error = yield from _settle(estimator, place, tolerance, rest)
    for attempt in range(Supervision.ATTEMPTS):
        if (abs(error) <= tolerance).all():
            return
        step, path = joint_step(chain, angles, holder, -error, tolerance), [here]
        # Where friction holds it off its seat, pushing ever harder would end in a leap.
        if error[1] < tolerance[1] and abs(error[0]) > tolerance[0]:
            path = [changed(here, JOINTS, angles + lift(chain, angles, holder)), here, here]
            step *= 0.5 if attempt else 0.0
        player.nudge = np.clip(player.nudge + step, -0.1, 0.1)
        ramps = map(ramp, [here, *path], path, [Landing.CORRECTION_S] * len(path))
        yield from player.follow(np.vstack(list(ramps)), tracked=False)
        before, error = error, (yield from _settle(estimator, place, tolerance, rest))
        if attempt and (abs(error - before) < tolerance / 4).all():
            break
    if (abs(error) > Landing.REACH).any():
        estimator.note_bad_seat(place[0])
        off_mm, off_deg = math.hypot(*error[:2]) * 1e3, abs(math.degrees(error[2]))
        off = f"it stays {off_mm:.0f} mm and {off_deg:.0f} degrees off"
        raise Fault(FaultCode.SEAT_MISSED, f"{GRIPPERS[1 - holder]} cannot reach its seat: {off}")


def _settle(estimator: Estimator, place: Array, tolerance: Array, rest: Resting) -> Activity[Array]:
    """Wait for the gripper to be seated, or to come to rest. Returns its error."""
    for _ in range(Tracking.RINGING_ROWS):
        yield from rest(TICK_S)
        error = estimator.free_grip() - place
        is_sure = estimator.angle_doubts.max() < LANDED[2] / 3
        is_passing = abs(estimator.free_heel_velocity().real) > LANDED[0] / Landing.CORRECTION_S
        is_seated = not is_passing and (abs(error) <= tolerance).all()
        if is_sure and (is_seated or estimator.state().at_rest):
            break
    return np.asarray(error)
