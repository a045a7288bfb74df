"""The spine: every 20 ms it moves the servos one step, verifies their chip and reads the IMUs.

The same code runs in the Raspberry Pi's process and on a MicroPython board.
"""

from drivers.portable.bus import TIMED_OUT, Bus
from drivers.portable.mpu6050 import Mpu6050
from drivers.portable.pca9685 import Pca9685
from drivers.portable.tca9548a import Tca9548a
from firmware import codes
from firmware.imus import Imu, Imus
from firmware.motion import Motion

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol

    from drivers.portable.bus import I2c

    class Pins(Protocol):
        def button(self) -> bool:
            """Whether the hold button is pressed."""

        def battery_mv(self) -> int:
            """The pack's voltage, or 0 if no ADC is wired."""

        def period_ns(self) -> int:
            """The period of the pulses on the loop-back pin, or 0 if there are none. May wait."""


SERVO_ATTEMPTS = 8
IMU_ATTEMPTS = 4
DEAF_TICKS = 25  # without an answer from the PCA9685, before a bus clear is tried on spec


class Spine:
    """`settings` is the table that controller.links.settings.spine_settings makes."""

    def __init__(
        self, settings: "dict[str, Any]", servo_i2c: "I2c", imu_i2c: "I2c", pins: "Pins | None"
    ) -> None:
        self.settings = settings
        self.pins = pins
        self.servo_bus = Bus(servo_i2c, SERVO_ATTEMPTS)
        self.imu_bus = Bus(imu_i2c, IMU_ATTEMPTS)
        self.pwm = Pca9685(self.servo_bus, settings["pca9685_address"], settings["channels"])
        self.mux = Tca9548a(self.imu_bus, settings["mux_address"])
        chip = Mpu6050(self.imu_bus, settings["imu_address"], *settings["imu_setup"])
        imus = [Imu(chip, branch) for branch in settings["mux_channels"]]
        self.imus = Imus(self.imu_bus, self.mux, imus)
        self.motion = Motion()
        self.pwm_ok = False
        self.pwm_restores = 0
        self.button = False
        self.battery_mv = 0
        self._adopted = False
        self._pwm_was_set_up = False
        self._deaf_ticks = 0
        self._drive()

    def command(
        self,
        order: int,
        path: int,
        first_row: int,
        rows: "list[list[int]]",
        count: int,
        complete: bool,
    ) -> None:
        """Take an order, and the first `count` of `rows`."""
        if self._adopted:  # until the chip has been read, nobody knows what it is holding
            self.motion.obey(order)
            if path and order == codes.DIVERT and not first_row:
                self.motion.divert(path)
            if path and order != codes.HOLD and order != codes.RELEASE:
                self.motion.take(path, first_row, rows, count, complete)

    def tick(self) -> None:
        if self.pins is not None:
            self.button = self.pins.button()
            self.battery_mv = self.pins.battery_mv()
            if self.button:
                self.motion.halt(codes.BUTTON)
        self.motion.step()
        settled = self._drive()
        self.imus.read()
        if not settled:
            # Servos go limp 40 ms after their last pulse, so there is no waiting for the next
            # tick. Reading the IMUs has also given a restarted oscillator the 500 us it needs.
            self._drive()
        self._deaf_ticks = 0 if self.pwm_ok else self._deaf_ticks + 1
        if self._deaf_ticks == DEAF_TICKS:
            self._deaf_ticks = 0
            self.servo_bus.i2c.clear()  # not every controller reports a jammed bus as a timeout

    def _drive(self) -> bool:
        """Send the counts. False if that failed, or the chip had to be restarted."""
        try:
            if not self._adopted:
                self.motion.adopt(self.pwm.adopt())
                self._adopted = True
            restarted = self.pwm.send(self.motion.counts)
        except OSError as error:
            self.pwm_ok = False
            if error.errno == TIMED_OUT:
                self.servo_bus.i2c.clear()
            return False
        if restarted and self._pwm_was_set_up:
            self.pwm_restores += 1
        self.pwm_ok = self._pwm_was_set_up = True
        return not restarted
