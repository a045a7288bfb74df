"""The one seam between a session and its robot."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from config.calibration import Calibration, CameraCalibration
from config.calibration_store import CalibrationStore
from controller.jobs import Jobs
from controller.links.messages import BenchLink
from drivers.cameras.camera import Camera
from drivers.clock import Clock
from runtime.formats.topics import Draft, Message
from runtime.sinks import Sink

if TYPE_CHECKING:
    from runtime.backends.simulated import Truth


class Backend(Protocol):
    """Whatever is opened through it is closed with it. Closing leaves the servos as they are."""

    link: BenchLink
    clock: Clock
    store: CalibrationStore
    calibration: Calibration

    def open_jobs(self) -> Jobs: ...

    def charge_tick(self, work_s: float) -> None:
        """A simulation lets time pass for a tick, with this much `native.work` in it."""
        return

    def open_camera(self) -> tuple[Camera, CameraCalibration | None]:
        """The camera, and its lens if that has been measured."""

    def open_sink(self, log: Path | None, header: Message, folder: Path) -> Sink: ...

    def time_of_day(self) -> float:
        """Unix time, for labels alone. A Pi has no clock battery, so it can jump either way."""
        return time.time()

    def cuts_off(self) -> bool:
        """Whether the flight ends here and now, with no word to the spine."""
        return False

    def true_pose(self) -> Draft | None:
        """As a simulation has it now, for the log and the user. The controller is never told."""
        return None

    def truth(self) -> "Truth | None":
        """What really happened, which only a simulation knows. Ask once the flight is over."""
        return None
