"""The simulated robot. MuJoCo is an extra, so it is imported only once one is opened."""

import logging
import math
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from config.calibration import Calibration, CameraCalibration
from config.calibration_store import CalibrationStore
from config.errors import HardwareError, InputError
from config.files import Table, unversioned, validate
from config.robot import Robot
from config.scenario import Obstacle, Scenario
from controller.jobs import Jobs
from controller.links.messages import BenchLink
from drivers.cameras.camera import Camera
from drivers.clock import Clock
from runtime import checkpoints
from runtime.formats.topics import Draft, Message, pose_message
from runtime.jobs import LockstepJobs
from runtime.lock import robot_folder
from runtime.sinks import LogSink, SimulatedSink, Sink
from simulation.board.process import HOW_TO_INSTALL, find_micropython, mpy_number
from simulation.faults import CLOCK_STEP_S, InjectedFault, Need, parse_faults, refuse_idle

if TYPE_CHECKING:
    from simulation.board.board import SimulatedBoard
    from simulation.build import TrueBuild as TrueBuild
    from simulation.ground_truth import Truth as Truth
    from simulation.hardware import SimulatedHardware as SimulatedHardware

AFTERMATH_S = 1.0  # a simulation runs on, to see that the robot stays where it was left
TICK_WORK_S = 0.0005  # of any tick on the host, with its log
TICK_ON_BUS_S = 0.003  # for which a host with no board waits on I2C


@dataclass(frozen=True)
class Simulation:
    """Which simulated robot to open. With no scenario, a new one starts on the bench."""

    scenario: Scenario | None = None
    seed: int = 0
    faults: Iterable[str | InjectedFault] | None = ()
    world: Path | None = None
    build: "TrueBuild | None" = None  # a world remembers its own
    camera: bool = True  # whether the command will use one
    calibration: Calibration | None = None  # in place of the saved one


class SimBackend:
    """What it opens goes on `stack`. `folder` lasts as long as the robot does."""

    def __init__(
        self, stack: ExitStack, robot: Robot, serial: bool, which: Simulation, folder: Path
    ) -> None:
        self._robot = robot
        self._which = which
        self._bus_s = 0.0 if serial else TICK_ON_BUS_S
        self.hardware = hardware = simulate(robot, which, serial)
        on_pole = hardware.world.scenario is not None
        checkpoints.check_spare(folder, hardware.now() if on_pole else None)
        self._recorded_on_pole = checkpoints.is_on_pole(folder)
        has = {Need.SERIAL: serial, Need.POLE: on_pole, Need.CAMERA: which.camera and on_pole}
        refuse_idle(parse_faults(which.faults), [need for need in has if has[need]])
        self.store = _store_of(hardware, which.world, folder)
        self._save_world()  # so that an unwritable path is found before anything moves
        stack.callback(self._save_world)
        self.calibration = which.calibration or hardware.calibration().updated(self.store.load())
        self.clock: Clock = hardware
        link = self._open_serial_link(stack) if serial else self._open_i2c_link()
        self.link = stack.enter_context(closing(link))
        self._earlier_collisions = hardware.world.collisions

    def open_jobs(self) -> Jobs:
        return LockstepJobs(self.clock, self.hardware.slowdown)

    def charge_tick(self, work_s: float) -> None:
        slowed_s = self.hardware.slowdown * (TICK_WORK_S + work_s)
        self.hardware.occupy_host(slowed_s + self._bus_s)

    def open_camera(self) -> tuple[Camera, CameraCalibration | None]:
        from simulation.camera.device import SimulatedCamera

        hardware = self.hardware
        clock = hardware.now, hardware.faults.active
        camera = SimulatedCamera(self._robot, lambda: hardware.world, hardware.seed, *clock)
        return camera, self.calibration.camera or camera.calibration

    def open_sink(self, log: Path | None, header: Message, folder: Path) -> Sink:
        is_full = partial(self.hardware.faults.active, "disk-full")
        return SimulatedSink(LogSink(log, header, folder, is_full), self._keep_world)

    def time_of_day(self) -> float:
        return time.time() + CLOCK_STEP_S * self.hardware.faults.active("clock-step")

    def cuts_off(self) -> bool:
        """A collision does not: the controller is not told of one, and a fall may follow."""
        return self.hardware.world.fell or self.host_has_crashed

    def true_pose(self) -> Draft:
        world = self.hardware.world
        return partial(_in_plane, world.angles(), world.body_poses())

    def truth(self) -> "Truth":
        self.clock.sleep_until(self.clock.now() + AFTERMATH_S)
        return self.hardware.world.truth()

    @property
    def has_collided(self) -> bool:
        """Since this command began."""
        return self.hardware.world.collisions > self._earlier_collisions

    @property
    def host_has_crashed(self) -> bool:
        return self.hardware.faults.active("host-crash")

    def _keep_world(self) -> None:
        with suppress(InputError):
            self._save_world()

    def _save_world(self) -> None:
        from simulation.world_file import save_world

        if self._which.world:
            save_world(self._which.world, self.hardware)

    def _open_i2c_link(self) -> BenchLink:
        from controller.links.i2c import I2cLink

        hardware = self.hardware
        bus, pins = hardware.servo_bus, hardware.pins
        return I2cLink(self._robot, self.calibration, bus, hardware, pins, self._recorded_on_pole)

    def _open_serial_link(self, stack: ExitStack) -> BenchLink:
        from controller.links.serial import SerialLink
        from drivers.serial_port import SerialPort

        micropython = find_micropython()
        if micropython is None:
            fallback = "MicroPython is not installed, so the firmware is running under CPython"
            logging.getLogger("pcrobot").warning("%s; %s.", fallback, HOW_TO_INSTALL)
        board = stack.enter_context(flashed_board(self.hardware, micropython))
        port = SerialPort(str(board.cable.name))
        return SerialLink(self._robot, self.calibration, port, self.clock, self._recorded_on_pole)


def _in_plane(angles: np.ndarray, poses: np.ndarray) -> Message:
    along, out = poses[:, :2, 3].T.tolist()
    cosines, sines = poses[:, :2, 0].T.tolist()
    return pose_message(angles[:4], along, out, map(math.atan2, sines, cosines))


def read_build(path: str | Path | None, sim: bool) -> "TrueBuild | None":
    if path is None:
        return None
    if not sim:
        raise InputError("--build is for the simulator; add --sim.")
    from simulation.build import load_build

    return load_build(Path(path))


def build_from(table: Table) -> "TrueBuild":
    """From a build file's tables, given in code."""
    from simulation.build import TrueBuild

    return validate(TrueBuild, unversioned(table, "build"), "build")


def _store_of(hardware: "SimulatedHardware", world: Path | None, folder: Path) -> CalibrationStore:
    """A seed names a robot that is as designed. One with a build has its own calibration."""
    if hardware.is_as_designed:
        return CalibrationStore.simulated(hardware.assembly.name)
    store = CalibrationStore(folder / "calibration.toml")
    if world and not world.exists():
        store.path.unlink(missing_ok=True)  # that of an earlier robot, whose world had this name
    return store


def saved_calibration(robot: Robot, seed: int, world: Path | None) -> Calibration:
    """What has been measured of a simulated robot. Only a world needs the physics for that."""
    if world and (folder := robot_folder(True, world)):
        hardware = simulate(robot, Simulation(world=world), serial=False)
        return _store_of(hardware, world, folder).load()
    return CalibrationStore.simulated(f"seed-{seed}").load()


def simulate(robot: Robot, which: Simulation, serial: bool) -> "SimulatedHardware":
    try:
        from simulation.hardware import SimulatedHardware
        from simulation.world_file import load_world
    except ModuleNotFoundError as error:
        fix = "install pcrobot with its `sim` extra"
        raise HardwareError(f"--sim needs {error.name}; {fix}.") from None
    faults = parse_faults(which.faults)
    board = robot.wiring.board
    two_buses = serial and board.imu_bus != board.servo_bus
    if which.world and which.world.exists():
        return load_world(which.world, robot, which.scenario, faults, two_buses, which.build)
    return SimulatedHardware(robot, which.scenario, which.seed, faults, which.build, two_buses)


def unseen_obstacles(seed: int, low_mm: float, high_mm: float) -> tuple[Obstacle, ...]:
    """What the simulator puts on a pole that nobody has described."""
    from simulation.poles import random_obstacles

    return random_obstacles(np.random.default_rng(seed), low_mm, high_mm)


@contextmanager
def flashed_board(
    hardware: "SimulatedHardware", micropython: str | None, platform: str = "rp2"
) -> Iterator["SimulatedBoard"]:
    """A simulated board that already has the files `pcrobot flash` would put on it."""
    from deploy.image import build_image, native_processor
    from simulation.board.board import SimulatedBoard

    with tempfile.TemporaryDirectory() as folder:
        flash = Path(folder) / "flash"
        native = native_processor(mpy_number(micropython)) if micropython else None
        build_image(hardware.robot, flash, compiled=micropython is not None, native=native)
        board = SimulatedBoard(hardware, flash, Path(folder) / "port", micropython, platform)
        try:
            yield board
        finally:
            board.power_off()


@contextmanager
def board_in_real_time(
    robot: Robot, world: Path | None, build: "TrueBuild | None"
) -> Iterator[tuple[str, Clock]]:
    """The port of a simulated board that is to be flashed, and its clock."""
    micropython = find_micropython()
    if micropython is None:
        raise HardwareError(f"flash --sim needs MicroPython; {HOW_TO_INSTALL}.")
    hardware = simulate(robot, Simulation(world=world, build=build), serial=True)
    with flashed_board(hardware, micropython) as board:
        yield str(board.cable.name), PacedClock(hardware)


class PacedClock:
    """Holds the simulator to real time, for mpremote, which runs on the real clock."""

    def __init__(self, hardware: "SimulatedHardware") -> None:
        self._hardware = hardware

    def now(self) -> float:
        return self._hardware.now()

    def sleep_until(self, deadline_s: float) -> None:
        time.sleep(max(0.0, deadline_s - self.now()))
        self._hardware.sleep_until(deadline_s)
