"""Open the MicroPython board, real or simulated."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from config.calibration import Calibration
from config.errors import HardwareError
from config.robot import Robot
from controller.links.serial import SerialLink
from drivers.clock import Clock, RealClock
from drivers.serial_port import NoBoardError, SerialPort, find_port
from pcrobot.output import messages
from simulation.board.interpreter import HOW_TO_INSTALL, find_micropython

if TYPE_CHECKING:
    from simulation.board.board import SimulatedBoard
    from simulation.hardware import SimulatedHardware


@contextmanager
def open_serial_link(
    robot: Robot,
    calibration: Calibration,
    clock: Clock,
    hardware: "SimulatedHardware | None",
    port: str | None,
) -> Iterator[SerialLink]:
    with ExitStack() as stack:
        if hardware is None:
            name = find_port(port)
        else:
            micropython = find_micropython()
            if micropython is None:
                messages.print(
                    "MicroPython is not installed, so the firmware is running under CPython; "
                    f"{HOW_TO_INSTALL}."
                )
            name = str(stack.enter_context(flashed_board(hardware, micropython)).cable.name)
        yield stack.enter_context(closing(SerialLink(robot, calibration, SerialPort(name), clock)))


@contextmanager
def flashed_board(
    hardware: "SimulatedHardware", micropython: str | None
) -> Iterator["SimulatedBoard"]:
    """A simulated board that already has the files `pcrobot flash` would put on it."""
    from deploy.image import build_image
    from simulation.board.board import SimulatedBoard

    with tempfile.TemporaryDirectory() as folder:
        flash = Path(folder) / "flash"
        build_image(hardware.robot, flash, compiled=micropython is not None)
        board = SimulatedBoard(hardware, flash, Path(folder) / "port", micropython)
        try:
            yield board
        finally:
            board.power_off()


class PacedClock:
    """Holds the simulator to real time, for mpremote, which runs on the real clock."""

    def __init__(self, hardware: "SimulatedHardware") -> None:
        self._hardware = hardware

    def now(self) -> float:
        return self._hardware.now()

    def sleep_until(self, deadline_s: float) -> None:
        time.sleep(max(0.0, deadline_s - self.now()))
        self._hardware.sleep_until(deadline_s)


@contextmanager
def board_to_flash(
    robot: Robot, *, sim: bool, world: Path | None, port: str | None
) -> Iterator[tuple[SerialPort, Clock]]:
    from pcrobot.rig import claim, refuse_idle_flags

    refuse_idle_flags(sim, True, (), world, port)
    with claim(sim, world, stoppable=False), _find_board(robot, sim, world, port) as board:
        yield board


@contextmanager
def _find_board(
    robot: Robot, sim: bool, world: Path | None, port: str | None
) -> Iterator[tuple[SerialPort, Clock]]:
    from deploy.flash import INSTALL_MICROPYTHON
    from pcrobot.rig import simulate

    if not sim:
        try:
            name = find_port(port)
        except NoBoardError as error:  # a Pico without MicroPython has no serial port at all
            raise HardwareError(f"{error}\n{INSTALL_MICROPYTHON}") from None
        yield SerialPort(name), RealClock()
        return
    micropython = find_micropython()
    if micropython is None:
        raise HardwareError(f"flash --sim needs MicroPython; {HOW_TO_INSTALL}.")
    hardware = simulate(robot, None, 0, (), None, world, True)
    with flashed_board(hardware, micropython) as board:
        yield SerialPort(str(board.cable.name)), PacedClock(hardware)
