"""Plays one path of setpoints through the spine, and watches that the joints keep to it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from config.robot import JOINTS as JOINT_NAMES
from config.robot import Robot
from controller.estimate import Estimator
from controller.links.counts import CountMap
from controller.links.messages import LOOKAHEAD_ROWS, TICK_S, Command, Order, Row, Status, Stop
from controller.loop import Task
from controller.motion import stream
from controller.sag import Sag
from controller.setpoints import JAWS, JOINTS, PUSH, SHARE, ease
from controller.trouble import Response, Trouble
from planning.loads import joint_torques
from planning.motion import Array

LAG_ROWS = 2  # a joint reaches a row about this long after it is sent
LEEWAY_ROWS = 2  # on either side of that
BETWEEN_ROWS = np.arange(3)[:, None] / 3
BLEND_ROWS = 6  # from the counts that are being sent to a new path's
OFF_PATH_RAD = math.radians(3)
# A joint has stalled once it falls this far behind even a share of the speed asked of it.
STALLED_RAD, SLOWEST_SHARE, GYRO_MISMATCH = math.radians(1.0), 0.6, 0.04
AHEAD_RAD = math.radians(1.5)
DIVERT_TICKS = 2
CLEAR_OF_POLE_M = 0.012

SPINE_STOPS = {
    Stop.BUTTON: "the hold button was pressed",
    Stop.JOINT_LIMIT: "the spine refused a setpoint beyond a joint's limit",
    Stop.BOTH_OPEN: "the spine refused to open both grippers",
    Stop.WRONG_MODE: "the spine is not in on-pole mode; run pcrobot mount",
}


class OffPath(Trouble):
    """A joint has fallen behind: it is jammed, weak, or pressing on something."""

    def __init__(self, joint: int) -> None:
        super().__init__(Response.PAUSE, f"{JOINT_NAMES[joint]} is not following its servo")
        self.joint = joint


@dataclass(frozen=True, eq=False)
class _Playing:
    path: Array
    speeds: Array
    torques: Array
    trims: Array  # filled in as each row is sent


class Drive:
    """`setpoint` is where the robot was last asked to be; `status` is kept fresh from outside."""

    status: Status

    def __init__(self, robot: Robot, counts: CountMap, estimator: Estimator) -> None:
        self.setpoint = np.array([0, 0, 0, 0, 1, 1, 0.5, 0, 0, 0, 0])
        self.nudge = np.zeros(4)  # added to every command, to correct a landing
        self.played = 0  # rows of the latest path that the robot got through
        self.load = np.zeros(4)
        self._robot, self._counts, self._estimator = robot, counts, estimator
        self._sag = Sag(robot)
        self._playing: _Playing | None = None
        self._number = -1  # that the spine knows the latest path by
        self._owed = self._ahead = np.zeros(4)

    @property
    def expected_angles(self) -> Array:
        if self._playing is None:
            return self.setpoint[JOINTS]
        return self._playing.path[max(0, self.played - LAG_ROWS), JOINTS]

    def follow(
        self,
        path: Array,
        watch: Callable[[], Trouble | None],
        tracked: bool,
        until: Callable[[], bool],
    ) -> Task[None]:
        """Play `path`, or come to rest and raise the Trouble that `watch` or a joint reports.

        If `until` comes true it returns at once, still moving, for the caller to `switch_to`.
        """
        task = self._stream(path, Order.RUN, np.tile(self.setpoint, (2, 1)))
        trouble = None
        try:
            command = next(task)
            self._number = command.path
            while True:
                status = yield command
                if status.path == self._number:
                    self.played = status.played
                    self.load = self._load()
                    if until():
                        return
                    if tracked and (joint := self._track()) is not None:
                        yield from self._divert(path)
                        raise OffPath(joint)
                trouble = trouble or watch()
                command = task.send(status)
                if trouble and not status.moving:
                    break
                if trouble:
                    command = Command(Order.HOLD, status.path)
        except StopIteration as finished:
            status, whole = finished.value
            trouble = None if whole else trouble or _spine_trouble(status)
        finally:
            self._playing = None
        self.rest_on(path)
        if trouble:
            raise trouble

    def switch_to(self, path: Array) -> Task[None]:
        """Drop whatever is playing, with no braking, and play a short path to its end."""
        yield from self._stream(path, Order.DIVERT, path[0] - np.outer([2, 1], path[1] - path[0]))
        self.setpoint, self._playing = path[-1], None

    def _stream(self, path: Array, order: Order, before: Array) -> Task[tuple[Status, bool]]:
        """`before` is the two setpoints that lead up to the path."""
        angles = np.vstack([before, path, path[-1], path[-1]])[:, JOINTS]
        speeds = (angles[3:-1] - angles[1:-3]) / (2 * TICK_S)
        accelerations = (angles[4:] - 2 * angles[2:-2] + angles[:-4]) / (2 * TICK_S) ** 2
        speeds[-1] = accelerations[-1] = 0
        angles, share = angles[2:-2], path[:, SHARE, None]
        torques = path[:, PUSH].copy()
        for holder, weight in enumerate((1 - share, share)):
            if weight.any():
                torques += weight * joint_torques(
                    self._robot, holder, angles, speeds, accelerations
                )
        playing = self._playing = _Playing(path, speeds, torques, np.zeros_like(angles))
        self.played, self._owed, self._ahead = 0, np.zeros(4), np.zeros(4)

        commands = angles + self._sag.lead(torques, speeds)
        if order == Order.RUN:
            sent = np.array(self._counts.pose(self.status.counts)[JOINTS]) + speeds[0] * TICK_S
            gap = sent - commands[0] - self.nudge - self._sag.trim(angles[0], torques[0])
            rows = np.arange(1, len(path) + 1)[:, None]
            commands += gap * (1 - ease(rows / min(BLEND_ROWS, len(path))))
        limit = self._estimator.chain.joint_limit

        def row_at(index: int) -> Row:
            playing.trims[index] = trim = self._sag.trim(angles[index], torques[index])
            wanted = commands[index] + trim + self.nudge
            joints = [max(-limit, min(limit, q)) for q in wanted.tolist()]
            return self._counts.row([*joints, *path[index, JAWS].tolist()])

        return stream(self.status, len(path), row_at, order)

    def _load(self) -> Array:
        assert self._playing
        row = max(0, self.played - 1)
        return self._sag.load(self._playing.torques[row], self._playing.speeds[row])

    def _track(self) -> int | None:
        """Learn from how the joints follow, and name one that does not."""
        playing, estimator, row = self._playing, self._estimator, self.played - LAG_ROWS
        if not playing or row < LEEWAY_ROWS or not estimator.swinging or not self.status.pwm_ok:
            return None
        window = slice(row - LEEWAY_ROWS, row + LEEWAY_ROWS)
        angles, asked = estimator.angles, playing.path[window, JOINTS]
        # All four joints are late or early together, so each is compared at the best common time.
        asked = asked[:-1, None] + BETWEEN_ROWS * np.diff(asked, axis=0)[:, None]
        doubts = 1.5 * estimator.angle_doubts
        weights = estimator.measured_joints / (doubts**2 + STALLED_RAD**2)
        strays = abs(angles - asked.reshape(-1, 4) - self.nudge)
        stray = strays[(strays**2 @ weights).argmin()] - doubts
        stray *= estimator.measured_joints | (stray > 2 * OFF_PATH_RAD)
        landing = self.played >= len(playing.path) - 1  # the bump throws the estimate
        if stray.max() > OFF_PATH_RAD and not landing:
            return int((strays[len(strays) // 2] - doubts).argmax())
        wanted, speed = playing.path[row, JOINTS], playing.speeds[row]
        if self.status.stop:  # braking, at a speed of the spine's choosing
            return None
        rates = estimator.rates
        # A joint that is only jolted backward is not stalled, so either direction counts.
        turning = abs(rates[1:] - rates[:-1]) + GYRO_MISMATCH * abs(rates[1:])
        least = (playing.speeds[window] * np.sign(speed)).min(0).clip(0)
        shortfall = (SLOWEST_SHARE * least - turning) * TICK_S * estimator.measured_joints
        self._owed = np.maximum(0, self._owed + shortfall)
        # A joint that was jolted ahead waits for its servo to catch up.
        gained = (rates[1:] - rates[:-1]) * np.sign(speed) - abs(speed)
        self._ahead = np.clip(self._ahead + gained * TICK_S, 0, AHEAD_RAD)
        if (stalled := self._owed - self._ahead).max() > STALLED_RAD:
            return int(stalled.argmax())
        if row > BLEND_ROWS and estimator.free_grip()[1] > CLEAR_OF_POLE_M:
            error = angles - wanted - playing.trims[row] - self.nudge
            doubts = np.where(estimator.measured_joints, estimator.angle_doubts, np.inf)
            self._sag.learn(error, wanted, playing.torques[row], speed, doubts)
        return None

    def _divert(self, path: Array) -> Task[None]:
        """Brake harder than the spine would, and come back to where the lagging joint is."""
        now, rows = self.played - 1, np.arange(len(path))
        recent = path[max(0, now - 10) : now + 1, JOINTS]
        ahead = (recent - self._estimator.angles) * np.sign(recent[-1] - recent[0])
        back = now - int(abs(ahead.max(1))[::-1].argmin())
        braking = now + np.cumsum(np.linspace(1, 0, DIVERT_TICKS + 2)[1:])
        returning = braking[-1] + (back - braking[-1]) * ease(np.linspace(0, 1, 25))
        along = np.concatenate([braking, returning])
        detour = np.column_stack([np.interp(along, rows, column) for column in path.T])
        yield from self.switch_to(detour)
        self.played = back + 1

    def rest_on(self, path: Array) -> None:
        """Find the row of the latest path that was played last, by the newest status."""
        if self.status.path == self._number:
            self.played = self.status.played
        elif self.status.path == 0:  # a spine that restarted cannot say
            sent = self._counts.pose(self.status.counts)
            unsure = path[max(0, self.played - 1) : self.played + LOOKAHEAD_ROWS, :SHARE]
            self.played = max(1, self.played) + int(abs(unsure - sent).max(1).argmin())
        if self.played:
            self.setpoint = path[self.played - 1].copy()


def _spine_trouble(status: Status) -> Trouble:
    if status.path and status.stop in SPINE_STOPS:
        return Trouble(Response.HOLD, SPINE_STOPS[status.stop])
    cause = "heard nothing from the host" if status.path else "restarted"
    return Trouble(Response.PAUSE, f"the spine {cause}")
