"""Makes a grip's test pulls, and watches the grip through them."""

import numpy as np

from config.robot import GRIPPERS
from config.tuning.control import Landing, Proving
from controller.estimate import Estimator
from controller.faults import Fault, FaultCode
from controller.grip_test import Failure, GripTest, verdict
from controller.links.messages import TICK_S
from controller.setpoints import JOINTS, changed, ramp
from controller.trajectory import Activity, TrajectoryPlayer
from planning.motion import Array


def pull_test(
    player: TrajectoryPlayer, estimator: Estimator, test: GripTest, closing: Array
) -> Activity[Failure | None]:
    """Play `closing`, then test the gripper that is not the holder.

    A pull that was interrupted, or not watched throughout, proves nothing and is made again.
    """
    start = closing[-1]
    tilt = estimator.tilt(1 - estimator.holder)
    unseated = float(np.clip(Landing.JAWS_FIRST_RAD / 2 - tilt, 0, Landing.WITHIN_REACH[2]))
    pulls = test.path(start, estimator.holder, unseated)
    for _ in range(Proving.PULLS):
        watch = _Watch(estimator, player, len(closing), max(unseated, -tilt), test)
        path = np.vstack([closing, pulls])
        try:
            unbroken = yield from player.follow(
                path, tracked=False, until=watch.gives_way, resumes=False
            )
        finally:
            estimator.rocking = False
        if watch.failure:
            thrown = watch.failure == Failure.CAME_AWAY
            slack = start if thrown else changed(start, JOINTS, player.expected_angles)
            yield from player.switch_to(ramp(slack, start, Proving.LETTING_BACK_S))
            return watch.failure
        if unbroken and watch.ticks >= Proving.SEEN_SHARE * (len(pulls) - 1):
            return None
        closing = ramp(player.setpoint, start, 2 * Proving.CAREFUL_LOAD_S)
    reason = f"no test pull on {GRIPPERS[1 - estimator.holder]} could be watched to its end"
    raise Fault(FaultCode.HOLDER_UNPROVEN, reason)


class _Watch:
    """Sums how the tested gripper moves, from the row at which the test begins."""

    def __init__(
        self,
        estimator: Estimator,
        player: TrajectoryPlayer,
        first_row: int,
        unseated: float,
        test: GripTest,
    ) -> None:
        self.failure: Failure | None = None
        self.ticks = 0  # that fresh readings cover
        self._estimator = estimator
        self._player = player
        self._first_row = first_row
        self._unseated = unseated
        self._test = test
        self._moved = 0j
        self._tipped = 0.0
        self._rocked = 0.0
        self._last_s = estimator.time_s
        self._last_row = first_row

    def gives_way(self) -> bool:
        estimator = self._estimator
        seconds = min(estimator.time_s - self._last_s, Proving.BRIDGED_TICKS * TICK_S)
        self._last_s = estimator.time_s
        if self._player.played <= self._first_row or seconds <= 0:
            return False
        estimator.rocking = True
        rows, self._last_row = self._player.played - self._last_row, self._player.played
        self.ticks += min(rows, Proving.BRIDGED_TICKS) * estimator.sees_enough
        self._moved += estimator.free_heel_velocity() * seconds
        self._tipped += estimator.tilt_rate(1 - estimator.holder) * seconds
        self._rocked += estimator.tilt_rate(estimator.holder) * seconds
        unseen_rock = 0.0 if estimator.sees(estimator.holder) else Proving.ROCK_RAD
        unseen_tip = 0.0 if estimator.sees(1 - estimator.holder) else Proving.UNSEEN_TIP_RAD
        moved = self._moved + (unseen_rock + unseen_tip) * estimator.chain.reach
        rocked = abs(self._rocked) + unseen_rock
        slide, wary = self._test.slide, self._test.wary
        self.failure = verdict(moved, self._tipped, self._unseated, rocked, slide, wary)
        return self.failure is not None
