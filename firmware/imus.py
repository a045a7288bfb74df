"""Reads the five IMUs behind the mux, and nurses those that fail without ever waiting for one."""

from drivers.portable.bus import TIMED_OUT, Bus
from drivers.portable.mpu6050 import SAMPLE_BYTES, Mpu6050
from drivers.portable.tca9548a import Tca9548a

SETTLE_TICKS = 2  # the gyro needs 30 ms after waking
REPEATS_BEFORE_CHECK = 5
FIRST_BAN_TICKS = 5  # for a branch that jammed the bus; ten times longer for each further offence
LONGEST_BAN_TICKS = 50_000

_ZEROS = bytes(SAMPLE_BYTES)


class Imu:
    """`sample` is this tick's if `fresh`."""

    def __init__(self, chip: Mpu6050, branch: int) -> None:
        self.branch = branch
        self.sample = bytearray(SAMPLE_BYTES)
        self.fresh = False
        self.skip_ticks = 0
        self._chip = chip
        self._previous = bytearray(SAMPLE_BYTES)
        self._trusted = False
        self._repeats = 0
        self._ban_ticks = FIRST_BAN_TICKS

    def read(self) -> None:
        if not self._trusted:
            if not self._chip.configured():
                self._chip.configure()
                self.skip_ticks = SETTLE_TICKS - 1
                return
            self._trusted = True
        self.sample, self._previous = self._previous, self.sample
        self._chip.read(self.sample)
        self._repeats = self._repeats + 1 if self.sample == self._previous else 0
        # A sensor that was reset sends zeros, and one put to sleep repeats its last sample.
        self.fresh = self.sample != _ZEROS
        if not self.fresh or self._repeats == REPEATS_BEFORE_CHECK:
            self._trusted = False
            self._repeats = 0

    def ban(self) -> None:
        self.skip_ticks = self._ban_ticks
        self._ban_ticks = min(10 * self._ban_ticks, LONGEST_BAN_TICKS)


class Imus:
    def __init__(self, bus: Bus, mux: Tca9548a, imus: "list[Imu]") -> None:
        self.all = imus
        self._bus = bus
        self._mux = mux
        self._selected: Imu | None = None

    def read(self) -> None:
        """Ends with no branch selected, so that none can come between the servos and their chip."""
        for imu in self.all:
            imu.fresh = False
        for imu in self.all:
            if imu.skip_ticks:
                imu.skip_ticks -= 1
                continue
            try:
                self._mux.select(imu.branch)
                self._selected = imu
                imu.read()
            except OSError as error:
                if error.errno == TIMED_OUT:
                    self._free_bus()
                    break  # the timeout has used up the tick
        try:
            self._mux.deselect()
            self._selected = None
        except OSError as error:
            if error.errno == TIMED_OUT:
                self._free_bus()

    def _free_bus(self) -> None:
        if self._selected is not None:
            self._selected.ban()
            self._selected = None
        self._bus.i2c.clear()
