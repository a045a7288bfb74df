"""What every bench procedure works with: the robot, its user, and the saved calibration."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from bringup.bench import Bench
from bringup.operator import Operator
from config.calibration import Calibration, CameraCalibration
from config.calibration_store import CalibrationStore
from drivers.cameras.camera import Camera


@dataclass(frozen=True)
class Station:
    bench: Bench
    operator: Operator
    store: CalibrationStore
    open_camera: Callable[[], tuple[Camera, CameraCalibration | None]]

    def save(self, measured: Calibration) -> None:
        self.store.add(measured)
        self.bench.use(self.bench.calibration.updated(measured))

    def forget(self, *keys: str) -> None:
        self.store.forget(*keys)
        self.bench.use(self.bench.calibration.without(*keys))

    def set_aside(self, names: Iterable[str]) -> None:
        """Drive these servos by the robot file, as an old calibration may be what is wrong."""
        calibration, names = self.bench.calibration, set(names)
        joints = {name: line for name, line in calibration.joints.items() if name not in names}
        jaws = {name: line for name, line in calibration.jaws.items() if name not in names}
        self.bench.use(calibration.replaced(joints=joints, jaws=jaws))

    def warn_of_jump(self, names: Iterable[str]) -> None:
        """A hobby servo cannot say where it is, so its first pulse moves it at full speed."""
        if off := [name for name in names if name not in self.bench.angles()]:
            self.operator.do(
                f"{', '.join(off)} will jump to centre as the pulses start: straighten the robot "
                "by hand, and keep your fingers clear."
            )
