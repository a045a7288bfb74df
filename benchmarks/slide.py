"""Could a jammed robot slide down by easing its squeeze? The robot has no such mode; this tries it.

Usage: python -m benchmarks.slide

The jaws open a count at a time until an IMU feels the robot drop, and then bite again. The trial
flatters the idea: the pole is bare, the IMU has no bias, and a command takes one tick.
"""

import math
from collections import Counter
from itertools import product

import numpy as np

from config.physics import GRAVITY
from config.robot import JOINTS, load_robot
from config.scenario import Start, load_scenario
from controller.links.messages import TICK_S
from simulation.build import AS_DESIGNED, SiteBuild, draw_build
from simulation.servo_law import servo_laws
from simulation.world import World

SCENARIOS = ("paper-single-step", "cluttered", "iron-descent")  # square wood, round wood, iron
OPEN_RAD, CLOSED_RAD = math.radians(-30), math.radians(33)
COUNT_RAD = math.radians(0.44)  # one step of the PCA9685
EASING_TICKS, BITING_TICKS, BACK_OFF = 3, 12, 2
SLIDING_M_S, FALLING_M_S = 0.03, 1.5
WAY_DOWN_MM, PATIENCE_S = 500, 60

robot = load_robot()


def slide(name, build, holders):
    """How it ends, with its joints jammed and only the jaws in `holders` closed."""
    changes = {"start": Start(g1_mm=1700, g2_mm=1500), "obstacles": ()}
    world = World(robot, load_scenario(name, robot).model_copy(update=changes), build)
    laws, pulses = servo_laws(robot, build), world.holding_pulses_us()
    for joint in JOINTS:
        world.jam(joint)

    def send(eased, seconds=TICK_S):
        for jaw in (0, 1):
            angle = CLOSED_RAD - eased * COUNT_RAD if jaw in holders else OPEN_RAD
            pulses[4 + jaw] = laws[4 + jaw].pulse_us(angle)
        world.advance(seconds, pulses)

    send(0, 1.0)
    eased, biting, speed, sent = 0.0, 0, 0.0, 0
    top_mm = last_mm = world.truth().g1_mm
    while world.time_s < PATIENCE_S:
        send(sent)
        sent = 0 if biting else int(eased)
        if biting:
            biting, speed = biting - 1, 0.0
        else:
            eased += 1 / EASING_TICKS
            on_a2 = world.data.sensordata[12:15]  # its accelerometer
            speed += (GRAVITY - np.linalg.norm(on_a2)) * TICK_S
        if speed > SLIDING_M_S:
            biting, eased, sent = BITING_TICKS, max(0.0, eased - BACK_OFF), 0
        here_mm = world.truth().g1_mm
        if last_mm - here_mm > 1e3 * FALLING_M_S * TICK_S:
            return "fell"
        if top_mm - here_mm > WAY_DOWN_MM:
            return "came down"
        last_mm = here_mm
    return "stuck"


if __name__ == "__main__":
    drawn = [draw_build(np.random.default_rng(seed)) for seed in range(7)]
    builds = [AS_DESIGNED, *(build.model_copy(update={"site": SiteBuild()}) for build in drawn)]
    for label, holders in (("both grippers", (0, 1)), ("the upper", (0,)), ("the lower", (1,))):
        endings = Counter(slide(*case, holders) for case in product(SCENARIOS, builds))
        print(f"On {label}: {dict(endings)}", flush=True)
