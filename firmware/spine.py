"""The spine: every 20 ms it moves the servos one step, verifies their chip and reads the IMUs.

The same code runs in the Raspberry Pi's process and on a MicroPython board.
"""

from drivers.portable.bus import Bus, jammed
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
SETTLING_ROUNDS = 4
PRESS_TICKS = 3  # in a row: a finger takes longer, and noise from the servos' leads does not


class Spine:
    """`settings` is the table that controller.links.frames.spine_settings makes.

    Doubt means on the pole. That is the mode until the PCA9685 has been read, and a chip that
    seems to be sending nothing is not written to until a host says that it knows no better.
    """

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
        self.motion.mode = codes.ON_POLE
        self.chip_read = False
        self.pwm_ok = False
        self.pwm_restores = 0
        self.button = False
        self.battery_mv = 0
        self._host_met = False
        self._recorded_on_pole = False
        self._driving = False
        self._pwm_was_set_up = False
        self._deaf_ticks = 0
        self._pressed_ticks = 0
        self._drive()

    def meet_host(self, recorded_on_pole: bool) -> None:
        """Learn whether the host has a record of the robot being on the pole."""
        self._host_met = True
        self._recorded_on_pole = recorded_on_pole
        if self.chip_read and not any(self.motion.counts):
            self.motion.mode = codes.ON_POLE if recorded_on_pole else codes.OFF

    def command(
        self, order: int, path: int, first_row: int, rows: "Any", count: int, complete: bool
    ) -> None:
        """Take an order, and the first `count` of `rows`, which lie end to end in an array."""
        if self.chip_read:  # until then, nobody knows what the chip is holding
            self.motion.obey(order)
            if path and order == codes.DIVERT and not first_row:
                self.motion.divert(path)
            if path and order != codes.HOLD and order != codes.RELEASE:
                self.motion.take(path, first_row, rows, count, complete)

    def tick(self) -> None:
        if self.pins is not None:
            self._pressed_ticks = self._pressed_ticks + 1 if self.pins.button() else 0
            self.button = self._pressed_ticks >= PRESS_TICKS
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
            self.servo_bus.i2c.clear()  # in case a jam has passed for some other error

    def settle(self) -> None:
        """See the last write read back, since no later tick will mend one that was garbled."""
        for _ in range(SETTLING_ROUNDS):
            if self.pwm.verified:
                return
            self._drive()

    def _drive(self) -> bool:
        """Send the counts. False if that failed, or the chip had to be restarted."""
        try:
            if not self._driving:
                self._take_over()
            restarted = self._driving and self.pwm.send(self.motion.counts)
        except OSError as error:
            self.pwm_ok = False
            if jammed(error):
                self.servo_bus.i2c.clear()
                self.imus.culprit_unknown = self.servo_bus.i2c is self.imu_bus.i2c
            return False
        if restarted and self._pwm_was_set_up:
            self.pwm_restores += 1
        self.pwm_ok = True
        self._pwm_was_set_up = self._driving
        return not restarted

    def _take_over(self) -> None:
        motion = self.motion
        found = self.pwm.adopt()
        if any(found):
            motion.adopt(found)
            self._pwm_was_set_up = True
        elif not self.chip_read and not self._recorded_on_pole:
            motion.mode = codes.OFF
        self.chip_read = True
        known_off_pole = self._host_met and motion.mode != codes.ON_POLE
        self._driving = known_off_pole or any(motion.counts)
