"""Open the MicroPython board to flash it. There may be no firmware yet to hold a session with."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from config.errors import HardwareError
from config.robot import Robot
from deploy.flash import INSTALL_MICROPYTHON
from drivers.clock import Clock, RealClock
from drivers.serial_port import NoBoardError, SerialPort, find_port
from runtime.backends import simulated
from runtime.claim import claim, refuse_idle_flags


@contextmanager
def board_to_flash(
    robot: Robot,
    *,
    sim: bool,
    world: Path | None,
    port: str | None,
    build: "simulated.TrueBuild | None" = None,
) -> Iterator[tuple[SerialPort, Clock]]:
    refuse_idle_flags(sim, port, serial=True, given={"--world": world})
    with claim(sim, world, stoppable=False):
        if sim:
            with simulated.board_in_real_time(robot, world, build) as (name, clock):
                yield SerialPort(name), clock
            return
        try:
            name = find_port(port)
        except NoBoardError as error:  # a Pico without MicroPython has no serial port at all
            raise HardwareError(f"{error}\n{INSTALL_MICROPYTHON}") from None
        yield SerialPort(name), RealClock()
