"""Judges each tick's status: which IMUs to believe, and whether it is safe to go on."""

import math
from collections.abc import Callable

import numpy as np

from config.robot import BODIES, GRIPPERS
from controller.estimate import Estimator
from controller.imu import GRAVITY, Samples
from controller.links.messages import Status
from controller.trouble import Response, Trouble

LOST_TICKS = 10  # of bad samples in a row, before an IMU counts as lost
BLIND_TICKS = 5  # with two or more IMUs bad
SILENT_TICKS = 8  # without a status
HEARD_TICKS = 6  # in a row, to end a silence: a noisy line lets the odd status through
DEAF_TICKS = 3  # without a good write to the PCA9685
IMPLAUSIBLE_TICKS = 5
SLIPPING_RAD = math.radians(4)


class Slipping(Trouble):
    """The holder is being levered off its seat."""


class Supervisor:
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._readings: tuple[bytes | None, ...] = (None,) * 5
        self._bad_ticks = [0] * 5
        self._odd_ticks = np.zeros(5, int)
        self._faults = [""] * 5
        self._silent_ticks = self._heard_ticks = self._deaf_ticks = 0
        self._restores: int | None = None

    def believable(self, status: Status, samples: Samples) -> np.ndarray:
        """Which samples are fresh and possible. Zeros are a sleeping chip, not free fall."""
        force = np.sqrt((samples.accel**2).sum(1)) / GRAVITY
        # However it swings, the robot hardly turns or accelerates out of its plane.
        odd = abs(samples.accel[:, 2]) > 0.6 * GRAVITY
        odd |= abs(samples.gyro[:, :2]).max(1) > math.radians(90)
        odd |= (abs(force - 1) > 0.4) & (abs(samples.gyro[:, 2]).max() < math.radians(20))
        self._odd_ticks = (self._odd_ticks + 1) * odd
        for body, reading in enumerate(status.imus):
            if reading is None or not any(reading):
                fault = "gives no data"
            elif reading == self._readings[body]:
                fault = "is frozen"
            elif self._odd_ticks[body] >= IMPLAUSIBLE_TICKS:
                fault = "gives impossible readings"
            else:
                fault = ""
            self._note(body, fault)
        self._readings = tuple(n or o for n, o in zip(status.imus, self._readings, strict=True))
        return np.array(self._bad_ticks) == 0

    def lost_imus(self, ticks: int = LOST_TICKS) -> list[str]:
        """What is wrong with each IMU that has been bad for `ticks`."""
        return [
            f"the IMU on {name} {fault}"
            for name, fault, bad in zip(BODIES, self._faults, self._bad_ticks, strict=True)
            if bad >= ticks
        ]

    def judge(self, status: Status | None, estimator: Estimator) -> Trouble | None:
        """The gravest thing that is wrong now."""
        self._heard_ticks = self._heard_ticks + 1 if status else 0
        if status is None:
            self._silent_ticks += 1
        elif self._silent_ticks <= SILENT_TICKS or self._heard_ticks >= HEARD_TICKS:
            self._silent_ticks = 0
        if self._silent_ticks > SILENT_TICKS:
            return Trouble(Response.PAUSE, "the board is not answering on the serial link")
        if status is None:
            return None
        self._deaf_ticks = 0 if status.pwm_ok else self._deaf_ticks + 1
        if self._restores is not None and status.pwm_restores > self._restores:
            self._tell("the PCA9685 had been reset, and was restored")
        self._restores = status.pwm_restores
        if status.button:
            return Trouble(Response.HOLD, "the hold button was pressed")
        if self._deaf_ticks >= DEAF_TICKS:
            return Trouble(Response.PAUSE, "the PCA9685 is not answering")
        if len(lost := self.lost_imus(BLIND_TICKS)) > 1:
            return Trouble(Response.PAUSE, ", and ".join(lost))
        if estimator.swinging and abs(tilt := estimator.tilt(estimator.holder)) > SLIPPING_RAD:
            tipped = f"it has tipped {abs(math.degrees(tilt)):.0f} degrees"
            return Slipping(Response.RETHINK, f"{GRIPPERS[estimator.holder]} is slipping: {tipped}")
        return None

    def _note(self, body: int, fault: str) -> None:
        was_lost = self._bad_ticks[body] >= LOST_TICKS
        self._bad_ticks[body] = self._bad_ticks[body] + 1 if fault else 0
        if fault != "gives no data" or not self._faults[body]:  # a frozen chip gets restarted
            self._faults[body] = fault
        if self._bad_ticks[body] == LOST_TICKS:
            self._tell(f"the IMU on {BODIES[body]} {self._faults[body]}; doing without it")
        elif was_lost and not fault:
            self._tell(f"the IMU on {BODIES[body]} is back")
