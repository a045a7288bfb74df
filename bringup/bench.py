"""The robot as the bench commands drive it: one gentle move or one measurement at a time."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from config.calibration import Calibration
from config.errors import HardwareError, InputError
from config.robot import BODIES, GRIPPERS, JOINTS, SERVOS, Robot
from controller.links import messages
from controller.links.counts import CountMap
from controller.links.imu import ImuScale, Samples
from controller.links.loop import Task, halt, play, run
from controller.links.messages import TICK_S, Command, Order, Row, SpineMode, Status
from drivers.clock import Clock
from planning.kinematics import Chain
from planning.motion import Array
from planning.outline import Outline

T = TypeVar("T")

GLIDE_DEG_S = 60.0
WAKING_TICKS = 5
ORDER_TICKS = 50
REST_S, PATIENCE_S = 0.3, 2.4
PENDULUM_S = 1.1  # the period of the hanging robot
# Standard deviations. Working servos shake the IMUs, and a hanging joint swings within its play.
STILL_RAD_S, STILL_M_S2 = math.radians(3.0), 0.4
_MODE_AFTER = {
    Order.BENCH: SpineMode.BENCH,
    Order.ON_POLE: SpineMode.ON_POLE,
    Order.RELEASE: SpineMode.OFF,
}


class Interrupted(Exception):
    """The user stopped a move. The servos are holding."""


@dataclass(frozen=True, eq=False)
class Rest:
    """The IMUs' mean readings while the robot kept still, each (5, 3) in SI units."""

    accel: Array
    gyro: Array


class Bench:
    """Angles here are in degrees, by servo name. A jaw's is 0 midway and positive as it closes."""

    status: Status  # the newest

    def __init__(
        self, robot: Robot, calibration: Calibration, link: messages.BenchLink, clock: Clock
    ) -> None:
        self.robot, self.link, self._clock = robot, link, clock
        self._jaw_travels = {name: robot.servo.of(name).jaw_travel_deg for name in GRIPPERS}
        self.use(calibration)
        self.ranges = self.counts.ranges()  # the spine's, which stay as the link opened with them
        self.watch(WAKING_TICKS * TICK_S)

    def use(self, calibration: Calibration) -> None:
        self.calibration = calibration
        self.counts = CountMap(self.robot, calibration)
        self.scale = ImuScale(self.robot, calibration)

    @property
    def imus_calibrated(self) -> bool:
        return all(name in self.calibration.imus for name in BODIES)

    def limit_deg(self, name: str) -> float:
        if name in JOINTS:
            return self.robot.gait.joint_limit_deg
        return self._jaw_travels[name] / 2

    def joint_ranges_deg(self) -> Array:
        """The lowest and the highest angle, (2, 4), that each joint can be sent to."""
        ends = [self.counts.pose(row)[: len(JOINTS)] for row in zip(*self.ranges, strict=True)]
        limit = self.robot.gait.joint_limit_deg
        return np.sort(np.degrees(ends), axis=0).clip(-limit, limit)

    def now(self) -> float:
        return self._clock.now()

    def pause(self, seconds: float) -> None:
        """Put off the next tick. Only for a moment, as the spine is not served meanwhile."""
        self._clock.sleep_until(self._clock.now() + seconds)

    def angles(self, row: Row | None = None) -> dict[str, float]:
        """What each live servo is being sent, or would be by `row`."""
        travels = self._jaw_travels
        return {
            name: math.degrees(value) if name in JOINTS else (value - 0.5) * travels[name]
            for name, value in zip(SERVOS, self.counts.pose(row or self.status.counts), strict=True)
            if not math.isnan(value)
        }

    def row(self, angles: Mapping[str, float]) -> Row:
        """The present counts, with these servos at these angles."""
        pose = {
            name: math.radians(angle) if name in JOINTS else angle / self._jaw_travels[name] + 0.5
            for name, angle in angles.items()
        }
        wanted = self.counts.row([pose.get(name) for name in SERVOS])
        return tuple(new or old for new, old in zip(wanted, self.status.counts, strict=True))

    def check(self, angles: Mapping[str, float]) -> None:
        """Raise InputError unless `move` could go there from here."""
        for name, angle in angles.items():
            if not abs(angle) <= (limit := self.limit_deg(name)):
                raise InputError(f"{name} cannot go to {angle:g}; use -{limit:g} to {limit:g}.")
        self._path_to(self.row(angles), GLIDE_DEG_S)

    def move(self, angles: Mapping[str, float], deg_s: float = GLIDE_DEG_S) -> None:
        self.check(angles)
        self.glide(self.row(angles), deg_s)

    def glide(self, target: Row, deg_s: float = GLIDE_DEG_S) -> None:
        """Ease to these counts. A servo that is off has no known angle, so it comes on at 0."""
        rows = self._path_to(target, deg_s)
        if any(new and not old for new, old in zip(target, self.status.counts, strict=True)):
            self.play(rows[:1])
            self.watch(REST_S)
        self.play(rows[1:])

    def play(self, rows: Sequence[Row]) -> list[Status]:
        """Play the rows as they are, and return the statuses."""
        seen: list[Status] = []
        self.status, finished = self._run(play(self.status, rows), seen)
        if self.status.stop == messages.Stop.BUTTON:
            raise Interrupted("the hold button was pressed")
        if not finished:
            why = self.status.stop.name.lower().replace("_", " ") if self.status.stop else "restart"
            raise HardwareError(f"The move was cut short ({why}); run pcrobot doctor.")
        self.require_pwm()
        return seen

    def halt(self) -> None:
        self.watch(TICK_S)
        if self.status.moving:
            self.status = self._run(halt(self.status), [])

    def order(self, order: Order) -> None:
        def insist() -> Task[None]:
            for _ in range(ORDER_TICKS):
                if (yield Command(order)).mode == _MODE_AFTER[order]:
                    return
            raise HardwareError("The servo driver will not change mode; run pcrobot doctor.")

        self._run(insist(), [])

    def require_pwm(self) -> None:
        """One lost write is no fault, so it has a second to come right."""
        for _ in range(ORDER_TICKS):
            if self.status.pwm_ok:
                return
            self.watch(TICK_S)
        raise HardwareError(
            f"No PCA9685 answers at {self.robot.wiring.pca9685_address:#x}; check its VCC, GND, "
            "SDA and SCL, then run pcrobot doctor."
        )

    def watch(self, seconds: float) -> list[Status]:
        def idle() -> Task[None]:
            for _ in range(max(1, round(seconds / TICK_S))):
                yield Command()

        seen: list[Status] = []
        self._run(idle(), seen)
        return seen

    def samples(self, statuses: Sequence[Status]) -> Samples:
        """Those ticks' readings, (n, 5, 3), in which all five IMUs answered."""
        whole = [self.scale.samples(status.imus) for status in statuses if all(status.imus)]
        accel = np.array([sample.accel for sample in whole]).reshape(-1, 5, 3)
        gyro = np.array([sample.gyro for sample in whole]).reshape(-1, 5, 3)
        return Samples(accel, gyro, np.array([all(status.imus) for status in statuses]))

    def rest(self, seconds: float = REST_S, patience_s: float = PATIENCE_S) -> Rest:
        """Wait until the robot has kept still for `seconds`, and average the IMUs over them.

        Loose joints swing on for long. If only they do, the average is over a whole swing.
        """
        tries = [(seconds, all)] * math.ceil(patience_s / seconds)
        for wait_s, enough in [*tries, (PENDULUM_S, any)]:
            seen = self.watch(wait_s)
            samples, troubles = self.samples(seen), imu_troubles(seen)
            is_sound = samples.valid.mean() >= 0.5 and not troubles
            if is_sound and enough(_still(samples)):
                return Rest(samples.accel.mean(0), samples.gyro.mean(0))
        if troubles:
            said = "; ".join(f"the IMU on {body} {what}" for body, what in troubles.items())
            raise HardwareError(f"This needs all five IMUs, but {said}. Run pcrobot doctor.")
        raise HardwareError(
            "The robot will not keep still, or its IMUs are very noisy; clamp it firmly, do not "
            "touch it, and check that each IMU is fixed tight."
        )

    def _path_to(self, target: Row, deg_s: float) -> list[Row]:
        now, home = self.status.counts, self.row(dict.fromkeys(SERVOS, 0.0))
        start = np.where(now, now, np.where(target, home, 0))
        travel = np.subtract(target, start)
        us_per_deg = self.robot.servo.each("us_per_deg")
        degrees = (abs(travel) * self.counts.count_us / us_per_deg).max()
        ticks = max(1, math.ceil(math.pi / 2 * degrees / deg_s / TICK_S))
        shares = (1 - np.cos(np.linspace(0, math.pi, ticks + 1))) / 2
        counts = np.rint(start + np.outer(shares, travel)).astype(int)
        rows = [tuple(row) for row in counts.tolist()]
        if target[: len(JOINTS)] == self.status.counts[: len(JOINTS)]:
            return rows  # the jaws must open, however tightly the robot is folded
        distinct = list(dict.fromkeys(rows))
        joints = np.nan_to_num([self.counts.pose(row)[: len(JOINTS)] for row in distinct])
        hits = collisions(self.robot, joints)
        first_clear = hits.index("") if "" in hits else len(hits) - 1  # it may back out of a touch
        if hit := next(filter(None, hits[first_clear:]), None):
            raise InputError(f"That move is refused, because {hit}; choose a smaller angle.")
        return rows

    def _run(self, task: Task[T], seen: list[Status]) -> T:
        def recorded() -> Task[T]:
            command = next(task)
            while True:
                self.status = yield command
                if not seen or seen[-1] is not self.status:
                    seen.append(self.status)
                try:
                    command = task.send(self.status)
                except StopIteration as finished:
                    return finished.value

        return run(recorded(), self.link, self._clock)


def _still(samples: Samples) -> np.ndarray:
    """For each body."""
    turning, shaking = samples.gyro.std(0).max(1), samples.accel.std(0).max(1)
    return (turning < STILL_RAD_S) & (shaking < STILL_M_S2)


def imu_troubles(statuses: Sequence[Status]) -> dict[str, str]:
    """What is wrong with each IMU that is not working, over ten ticks or more."""
    troubles = {}
    for body, name in enumerate(BODIES):
        readings = list(filter(None, (it.imus[body] for it in statuses)))
        if len(readings) <= len(statuses) / 2:
            troubles[name] = "drops out" if readings else "gives no data"
        elif len(set(readings)) == 1:
            troubles[name] = "repeats one sample"
    return troubles


def collisions(robot: Robot, angles: ArrayLike) -> list[str]:
    """For each pose in (n, 4), two parts that overlap, or "". It needs no compiled planner."""
    outline = Outline.of(robot)
    parts = outline.parts
    every_pair = itertools.combinations(range(len(parts)), 2)
    pairs = [(a, b) for a, b in every_pair if not parts[a].may_overlap(parts[b])]
    corners = outline.corners(Chain.of(robot).frames(angles, 0, 0.0))[:, pairs]
    # Two rectangles are apart if their shadows on any edge are.
    edges = np.diff(corners[..., :3, :], axis=-2).reshape(*corners.shape[:2], 4, 2)
    shadows = np.einsum("nprcx,npex->nperc", corners, edges)
    overlap = (shadows.min(-1).max(-1) < shadows.max(-1).min(-1)).all(-1)
    names = [f"{parts[a].label} would hit {parts[b].label}" for a, b in pairs]
    return [names[row.argmax()] if row.any() else "" for row in overlap]
