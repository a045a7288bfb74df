"""The `pcrobot` command as it runs on a robot, with simulated chips in place of /dev/i2c-1.

So planning and the log have processes of their own, and a keeper is appointed. The robot is kept
in world.json. DIE makes it kill itself in mid-flip, and each file `later*` makes time pass.
"""

import os
import signal
import sys
import time
from pathlib import Path

from config.calibration_store import CalibrationStore
from config.robot import load_robot
from config.scenario import load_scenario
from controller.links.i2c import I2cLink
from pcrobot import cli
from runtime import keeper
from runtime.backends import real
from runtime.backends.simulated import Simulation, simulate
from runtime.scratch import real_folder
from simulation.world_file import save_world

WORLD = Path("world.json")


class Robot:
    def __init__(self, dies):
        robot = load_robot()
        pole = load_scenario("paper-single-step", robot)
        self.hardware = simulate(robot, Simulation(pole, world=WORLD), serial=False)
        self._offset_s, self._dies = time.monotonic() - self.hardware.now(), dies
        CalibrationStore.real().add(self.hardware.calibration())

    def now(self):
        return self.hardware.now() + self._offset_s

    def sleep_until(self, deadline_s):
        time.sleep(0.02)  # late on a busy machine, but the physics does not notice
        self.hardware.sleep_until(deadline_s - self._offset_s)
        if self._dies and self.hardware.world.truth().g1_mm > 450:
            save_world(WORLD, self.hardware)
            os.kill(os.getpid(), signal.SIGKILL)


def main():
    robot = Robot(os.environ.pop("DIE", None)) if "climb" in sys.argv else None
    monotonic = time.monotonic

    def clock():
        nonlocal robot
        robot = robot or Robot(None)
        return robot

    def link(backend):
        hardware = robot.hardware
        backend._stack.callback(save_world, WORLD, hardware)
        return I2cLink(
            hardware.robot, backend.calibration, hardware.servo_bus, robot, hardware.pins
        )

    real.RealClock, real.RealBackend._open_i2c_link = clock, link
    keeper.COMMAND = (sys.executable, __file__, "down", "--when-needed")
    keeper.broadcast = (real_folder() / "warnings").write_text
    time.monotonic = lambda: monotonic() + 500 * len(list(Path().glob("later*")))
    cli.main()


if __name__ == "__main__":
    main()
