"""The pull that tests a new grip while the other gripper still holds.

A gripper wedges itself tighter the farther out its load hangs, so the test is a pull of more
than the robot's weight, as close to the pole as the servos can put it. A sound grip stays on its
seat. One that missed, or that landed on a slick patch, slides, and the gyros see the joints give.
"""

from dataclasses import dataclass

import numpy as np

from controller.imu import GRAVITY
from controller.sag import Sag
from controller.setpoints import PUSH, SHARE, changed, ramp
from planning.kinematics import Chain
from planning.loads import centres_of_mass, joint_torques
from planning.motion import Array
from planning.problem import Problem

HARDEST_PULL = 1.6  # times the robot's weight
SERVO_SHARE = 0.97  # of stall torque
SLICK = 0.1  # the friction that the pull is chosen to show up best
HEEL_M = 0.04  # about how far below its jaws a gripper's support presses on the pole
LEAST_MOMENT_NM = 0.15  # on each gripper, so that both supports stay on the pole
QUICKEST_LOAD_S, SLOWEST_LOAD_S = 0.06, 0.8
LOADED_S, UNLOAD_S = 0.08, 0.04
NOTICED_SHARE = 0.1  # of the pull's stroke, by when an open jaw has given itself away
REACTION_S = 0.1
SLIDE_M = 0.0009  # a sound grip settles less than this

# The pulls to choose among: a share of the hardest, a force out from the pole, and a lever.
_SHARES, _SIDEWAYS_N, _LEVERS_M = np.mgrid[0.6:1:13j, -8:8:9j, 0.02:0.2:19j].reshape(3, -1)


@dataclass(frozen=True, eq=False)
class Probe:
    push: Array  # joint torques, besides those that carry the robot from the holder
    load_s: float  # to build up to them

    @property
    def duration(self) -> float:
        return self.load_s + LOADED_S + UNLOAD_S

    def path(self, start: Array, holder: int) -> Array:
        """Setpoints that load the gripper that is not `holder`, then share the weight."""
        loaded = changed(changed(start, SHARE, holder), PUSH, self.push)
        return np.vstack(
            [
                ramp(start, loaded, self.load_s),
                ramp(loaded, loaded, LOADED_S),
                ramp(loaded, changed(start, SHARE, 0.5), UNLOAD_S),
            ]
        )


def slow_probe(problem: Problem, holder: int, angles: Array) -> Probe:
    """Safe with no room to spare."""
    return Probe(_push(problem, holder, angles), SLOWEST_LOAD_S)


def fitted_probe(
    problem: Problem, holder: int, holder_at: float, angles: Array, time: float
) -> Probe:
    """As quick as lets a gripper that holds nothing be stopped before it hits something."""
    from controller.leeway import free_share  # only the worker loads the compiled kernels

    push = _push(problem, holder, angles)
    stroke = Sag(problem.robot).lead(push, np.zeros(4))
    jacobian = Chain.of(problem.robot).jacobian(angles, holder)
    stroke -= np.linalg.pinv(jacobian)[:, 1] * min(0.0, jacobian[1] @ stroke)  # the pole stops that
    free = float(free_share(problem, holder, holder_at, angles, stroke, np.array(time)))
    load_s = REACTION_S / max(free - NOTICED_SHARE, 1e-3) if free < 1 else 0.0
    return Probe(push, float(np.clip(load_s, QUICKEST_LOAD_S, SLOWEST_LOAD_S)))


def _push(problem: Problem, holder: int, angles: Array) -> Array:
    robot, chain, still = problem.robot, Chain.of(problem.robot), np.zeros(4)
    weight = robot.mass_kg * GRAVITY
    down = _SHARES * min(HARDEST_PULL * weight, weight + problem.load_limit * problem.grip_margin)
    moment = down * _LEVERS_M
    pushes = np.column_stack([-down, _SIDEWAYS_N, moment]) @ chain.jacobian(angles, holder)
    effort = abs(joint_torques(robot, holder, angles, still, still) + pushes).max(1)
    out = centres_of_mass(robot, chain.frames(angles, holder, 0.0))[:, 1]
    hanging = GRAVITY * float(out @ [body.mass_kg for body in robot.bodies])
    on_holder = hanging - moment - chain.free_grip(angles, holder, 0.0)[0] * _SIDEWAYS_N
    lacking = np.maximum(effort - SERVO_SHARE * robot.servo.stall_torque_nm, 0)
    lacking += np.maximum(LEAST_MOMENT_NM - np.minimum(moment, on_holder), 0)
    merit = down - SLICK * (2 * moment / HEEL_M + abs(_SIDEWAYS_N)) - 100 * lacking
    push = pushes[merit.argmax()]
    return push + robot.servo.gear_friction_nm * np.sign(push)
