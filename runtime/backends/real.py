"""The real robot: chips on this computer's I2C bus, or behind a MicroPython board."""

import fcntl
from contextlib import ExitStack, closing
from pathlib import Path

from config.calibration import Calibration, CameraCalibration
from config.calibration_store import CalibrationStore
from config.robot import Robot
from controller.jobs import Jobs
from controller.links.messages import BenchLink
from drivers.cameras.camera import Camera
from drivers.clock import Clock, RealClock
from runtime import checkpoints
from runtime.backends.backend import Backend
from runtime.formats.topics import Message
from runtime.jobs import WorkerJobs
from runtime.lock import BusyError, try_lock
from runtime.sinks import ProcessLogSink, Sink


class RealBackend(Backend):
    """What it opens goes on `stack`."""

    def __init__(
        self,
        stack: ExitStack,
        robot: Robot,
        serial: bool,
        port: str | None,
        folder: Path,
        calibration: Calibration | None,
    ) -> None:
        self._stack = stack
        self._robot = robot
        self._recorded_on_pole = checkpoints.is_on_pole(folder)
        self.store = CalibrationStore.real()
        self.calibration = calibration or self.store.load()
        self.clock: Clock = RealClock()
        link = self._open_serial_link(port) if serial else self._open_i2c_link()
        self.link = stack.enter_context(closing(link))

    def open_jobs(self) -> Jobs:
        return self._stack.enter_context(closing(WorkerJobs()))

    def open_camera(self) -> tuple[Camera, CameraCalibration | None]:
        from drivers.cameras.sources import open_camera

        camera = self._stack.enter_context(closing(open_camera(self._robot.camera)))
        return camera, self.calibration.camera

    def open_sink(self, log: Path | None, header: Message, folder: Path) -> Sink:
        return ProcessLogSink(log, header, folder)

    def _open_serial_link(self, port: str | None) -> BenchLink:
        from controller.links.serial import SerialLink
        from drivers.serial_port import SerialPort, find_port

        board = SerialPort(find_port(port))
        return SerialLink(self._robot, self.calibration, board, self.clock, self._recorded_on_pole)

    def _open_i2c_link(self) -> BenchLink:
        from controller.links.i2c import I2cLink
        from drivers.i2c import PiSmbus
        from drivers.pins import open_pins

        robot = self._robot
        bus = self._stack.enter_context(closing(PiSmbus(robot.wiring.i2c_bus)))
        # Each user has their own folder of locks, and sudo changes the user.
        if bus.fd is not None and not try_lock(bus.fd, fcntl.LOCK_EX):
            raise BusyError("The robot is in use by a pcrobot command of another user.")
        pins = self._stack.enter_context(open_pins(robot.wiring.pi))
        return I2cLink(robot, self.calibration, bus, self.clock, pins, self._recorded_on_pole)
