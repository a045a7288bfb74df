"""Makes a test pull, and measures what the grip bore."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

import numpy as np

from config.robot import GRIPPERS
from config.tuning.control import Estimation, Landing, Proving, Supervision, Tracking
from controller.estimate import Estimator
from controller.faults import Fault, FaultCode
from controller.setpoints import JOINTS, PUSH, SHARE, changed, ramp
from controller.trajectory import Activity, TrajectoryPlayer
from planning.grip import NO_LOAD, GripLoad
from planning.motion import TICK_S, Array
from planning.pull import Pull


class Failure(StrEnum):
    SLID = "it slid under a test pull"
    CAME_AWAY = "it came away under a test pull"
    LEVERED = "its jaws were levered open by a test pull"
    UNROCKED = "the other gripper could not be rocked, to pull on it"


@dataclass(frozen=True)
class Finding:
    borne: GripLoad
    failure: Failure | None = None
    gave: bool = False  # if not, only the joints have shown their limit


def pull_test(player: TrajectoryPlayer, estimator: Estimator, pull: Pull) -> Activity[Finding]:
    """Test the gripper that is not the holder. If it holds, the robot's weight is left on it.

    A grip that settles takes load off itself, so the pull is made again, that much farther. One
    that goes on giving has shown the most that it bears, which may be less than is wanted. A pull
    proves nothing unless it was watched throughout, and the other gripper was a hinge.
    """
    tested = 1 - estimator.holder
    start = changed(player.setpoint, JOINTS, estimator.angles)
    player.setpoint, player.nudge = start, np.zeros(4)
    rocked = np.full((len(pull.pushes), 1), max(0.0, -estimator.tilt(tested)))
    farther, failure, borne = rocked * pull.unrock, None, NO_LOAD
    rock = Proving.ROCK_RAD + max(0.0, estimator.tilt(1 - tested))
    seated = settled = max(0.0, estimator.tilt(tested))
    watch = _Watch(estimator, player, pull.tug is not None)
    for attempt in range(Supervision.ATTEMPTS):
        rock = min(rock, pull.most_rock)
        arches = pull.within_range(start[JOINTS] + rock * pull.rock, farther).clip(*pull.ranges)
        path, held_until = _path(player.setpoint, arches, pull, tested, estimator)
        watch.begin(held_until, rock)
        try:
            unbroken = yield from player.follow(
                path, tracked=False, until=watch.gives_way, resumes=False
            )
        finally:
            estimator.rocking = False
        if watch.failure:
            has_passed = failure or (pull.tug is not None and not watch.is_tugging)
            was_closed = has_passed or seated > Landing.REACH[2] - Proving.ROCK_RAD / 2
            slack = changed(start, JOINTS, player.expected_angles)
            yield from player.switch_to(ramp(slack, start, Tracking.EASING_S))
            is_levered = was_closed and watch.failure == Failure.CAME_AWAY
            return Finding(pull.wanted, Failure.LEVERED if is_levered else watch.failure)
        if not (unbroken and all(watch.strays) and watch.unseen_s < Proving.LOADED_S):
            continue
        failure = Failure.UNROCKED
        strays, (tilt, other_tilt) = np.array([np.mean(it, 0) for it in watch.strays]), watch.tilts
        if other_tilt < -Proving.ROCK_RAD / 8 or rock == pull.most_rock:
            # A load under which a grip is giving is more than it can hold for long.
            kept = 1 - Proving.GIVING_PER_RAD * np.clip(tilt - seated, 0, Proving.ROCK_RAD)
            reading = pull.borne(strays).times([kept, 1])
            is_tipping = any(borne) and tilt - settled > Proving.ROCK_RAD / 8
            is_giving = is_tipping and reading.moment < (borne.moment + pull.wanted.moment) / 2
            borne, settled = borne.at_least(reading), max(tilt, seated)
            has_given = tilt - seated > Proving.ROCK_RAD
            if borne.margin_over(pull.wanted) >= 1 and not has_given:
                return Finding(borne)
            if is_giving or has_given:
                return Finding(borne.times([pull.lasting, 1]), gave=True)
        elif attempt and tilt - seated > Proving.ROCK_RAD:  # soft pads would have stopped giving
            failure = Failure.LEVERED
            break
        farther += strays @ pull.following.T
        rock += max(other_tilt + Proving.ROCK_RAD, Proving.ROCK_RAD / 4)
    if not unbroken:
        yield from player.follow(ramp(player.setpoint, path[-1], Tracking.EASING_S), tracked=False)
    if failure is None:
        reason = f"no test pull on {GRIPPERS[tested]} could be watched to its end"
        raise Fault(FaultCode.HOLDER_UNPROVEN, reason)
    if any(borne):
        return Finding(borne)
    yield from player.follow(ramp(player.setpoint, start, Tracking.EASING_S), tracked=False)
    for joint in range(len(pull.rock)) if failure == Failure.UNROCKED else ():
        yield from player.try_joint(joint)
    return Finding(pull.wanted, failure)


def _path(
    here: Array, arches: Array, pull: Pull, tested: int, estimator: Estimator
) -> tuple[Array, list[int]]:
    """The setpoints, and the row up to which each push is held."""
    parts, held_until, loading_s = [], [], Proving.QUICK_LOAD_S
    holding_s = Proving.LOADED_S + estimator.model.settling_s
    seated = estimator.chain.reseat(here[JOINTS], estimator.stance).clip(*pull.ranges)
    unloaded = changed(changed(here, SHARE, tested), JOINTS, seated)
    unloaded[PUSH] = 0  # which a pull that was cut short has left on
    if pull.tug is not None:
        tugged = changed(here, JOINTS, here[JOINTS] + pull.tug)
        parts = [ramp(a, b, holding_s) for a, b in pairwise((here, tugged, tugged, here))]
        loading_s = Tracking.EASING_S
    for arch, push in zip(arches, pull.pushes, strict=True):
        loaded = changed(changed(unloaded, JOINTS, arch), PUSH, push)
        if abs(arch - pull.ranges).min() < 2 * (near := Landing.REACH[2]):  # or it would overshoot
            loading_s = max(loading_s, Proving.QUICK_LOAD_S * abs(arch - here[JOINTS]).max() / near)
        parts += [ramp(here, loaded, loading_s), ramp(loaded, loaded, holding_s)]
        held_until.append(sum(map(len, parts)))
        here, loading_s = loaded, Proving.QUICK_LOAD_S
    return np.vstack([*parts, ramp(here, unloaded, Proving.QUICK_LOAD_S)]), held_until


class _Watch:
    """Sums how the tested gripper moves, and notes where the joints are under each push."""

    def __init__(self, estimator: Estimator, player: TrajectoryPlayer, tugs: bool) -> None:
        self.failure: Failure | None = None
        self.is_tugging = tugs
        self.tilts = 0.0, 0.0  # of the tested gripper and the other, under the first push
        self._estimator, self._player = estimator, player
        self._moved = 0j  # its heel, over every pull: up the pole, plus i times out from it
        self._turned = np.zeros(2)

    def begin(self, held_until: list[int], rock: float) -> None:
        self._held_until, self._rock = held_until, rock
        self.strays: list[list[Array]] = [[] for _ in held_until]
        self.unseen_s, self._last_s = 0.0, self._estimator.time_s

    def gives_way(self) -> bool:
        estimator, player = self._estimator, self._player
        passed_s, self._last_s = estimator.time_s - self._last_s, estimator.time_s
        if passed_s <= 0:
            return False
        estimator.rocking = True
        tugging_s = 3 * (Proving.LOADED_S + estimator.model.settling_s) + Proving.QUICK_LOAD_S
        self.is_tugging &= player.reached * TICK_S < tugging_s
        seconds = min(passed_s, Estimation.BRIDGED_TICKS * TICK_S)
        self.unseen_s += passed_s - seconds * estimator.sees_enough
        grippers = 1 - estimator.holder, estimator.holder
        self._moved += estimator.free_heel_velocity() * seconds
        self._turned += [estimator.tilt_rate(each) * seconds for each in grippers]
        for strays, last in zip(self.strays, self._held_until, strict=True):
            if 0 < last - player.reached <= 3:
                strays.append(estimator.angles - player.expected_angles)
        if player.reached < self._held_until[0]:
            self.tilts = estimator.tilt(grippers[0]), estimator.tilt(grippers[1])
        self.failure = self._verdict(grippers)
        return self.failure is not None

    def _verdict(self, grippers: tuple[int, int]) -> Failure | None:
        """A gripper turns about its jaws or its heel, so a heel also moves if neither has slid."""
        estimator, model = self._estimator, self._estimator.model
        unseen = self._rock * sum(not estimator.sees(each) for each in grippers)
        turned = float(abs(self._turned).sum()) + unseen
        if self.is_tugging:  # closed jaws may slide on a slippery seat, but they do not lift off it
            span = estimator.stance[grippers[0]] - estimator.stance[grippers[1]]
            swayed = max(0.0, span * self._turned[1], span * self._turned.mean())  # with the pole
            return Failure.CAME_AWAY if self._moved.imag > swayed + Proving.SLIDE_M else None
        if self._moved.imag > Landing.LIFT_M / 2 + 2 * model.robot.heel_m * turned:
            return Failure.CAME_AWAY
        if estimator.tilt(grippers[0]) > Landing.REACH[2]:
            return Failure.LEVERED
        rolled = model.grip.jaw_depth * turned + unseen * estimator.chain.reach
        is_dragged = self._turned[0] < -Landing.REACH[2]  # which shows even with a link unseen
        return Failure.SLID if is_dragged or self._moved.real < -Proving.SLIDE_M - rolled else None
