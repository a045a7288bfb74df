"""The link for chips wired straight to the Raspberry Pi: the spine runs in this process."""

from functools import cache
from itertools import chain
from typing import TYPE_CHECKING

from config.calibration import Calibration
from config.robot import Robot
from config.tuning.control import Supervision
from controller.links.counts import CountMap
from controller.links.frames import sendable, spine_settings
from controller.links.messages import TICK_S, Command, SpineMode, Status, Stop, Survey
from drivers.clock import Clock
from drivers.cold_start import cold_start
from drivers.i2c import HostI2c, Smbus
from firmware.spine import Spine
from firmware.survey import pulse_period_ns, survey

if TYPE_CHECKING:
    from firmware.spine import Pins

OPENING_TICKS = 10  # for a bus clear, which takes a Pi several
_mode, _stop = cache(SpineMode), cache(Stop)


class I2cLink:
    """Each `exchange` is one tick of the spine, so call it every 20 ms.

    With `recorded_on_pole`, a PCA9685 that seems to be sending nothing is left as it is.
    """

    def __init__(
        self,
        robot: Robot,
        calibration: Calibration,
        smbus: Smbus,
        clock: Clock,
        pins: "Pins | None" = None,
        recorded_on_pole: bool = False,
    ) -> None:
        i2c = HostI2c(smbus)
        self._clock = clock
        self._spine = spine = Spine(spine_settings(robot), i2c, i2c, pins)
        spine.motion.limits = CountMap(robot, calibration).limits()
        for _ in range(OPENING_TICKS):
            if spine.chip_read:
                break
            clock.sleep_until(clock.now() + TICK_S)
            spine.tick()
        spine.meet_host(recorded_on_pole)
        if spine.motion.mode == SpineMode.OFF:
            cold_start(i2c, robot.wiring.pca9685_address)
        spine.settle()
        self._ticked_s = clock.now()

    def exchange(self, command: Command) -> Status:
        spine = self._spine
        self._stay_put_after_a_stall()
        counts = sendable(chain.from_iterable(command.rows))
        rows = len(command.rows)
        spine.command(
            command.order, command.path, command.first_row, counts, rows, command.complete
        )
        spine.tick()
        motion, path = spine.motion, spine.motion.path
        return Status(
            time_s=self._clock.now(),
            mode=_mode(motion.mode),
            path=path.number,
            queued=path.queued,
            played=path.played,
            moving=motion.moving(),
            stop=_stop(path.stop),
            counts=tuple(motion.counts),
            imus=tuple([bytes(imu.sample) if imu.fresh else None for imu in spine.imus.all]),
            pwm_ok=spine.pwm_ok,
            pwm_restores=spine.pwm_restores,
            button=spine.button,
            battery_v=spine.battery_mv / 1000 or None,
        )

    def _stay_put_after_a_stall(self) -> None:
        """The servos have stopped where they were, so to play on would start them with a jerk."""
        now_s, motion = self._clock.now(), self._spine.motion
        if now_s - self._ticked_s > TICK_S + Supervision.STALL_S and motion.path.playing():
            motion.halt(Stop.HOST_QUIET)
            motion.path.drop()
        self._ticked_s = now_s

    def survey(self) -> Survey:
        addresses, imus = survey(self._spine)
        return Survey(None, tuple(addresses), tuple(imus))

    def pulse_period_s(self) -> float | None:
        return pulse_period_ns(self._spine) / 1e9 or None

    def close(self) -> None:
        """The PCA9685 goes on pulsing by itself, and the bus belongs to whoever opened it."""
        self._spine.settle()
