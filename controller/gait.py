"""The parts of an action, each with its own checks: prove, let go, swing, feel and land."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from config.robot import GRIPPERS
from config.tuning.control import Arming, Landing, Proving, Supervision, Swinging, Touch, Tracking
from controller.estimate import Estimator
from controller.faults import Fault, FaultCode
from controller.links.messages import Command
from controller.prearm import farthest_off
from controller.proving import Failure, pull_test
from controller.setpoints import JAWS, JOINTS, SHARE, cautious, changed, ramp
from controller.supervisor import Supervisor
from controller.touch import TouchWatch
from controller.trajectory import Activity, TrajectoryPlayer
from planning.belief import Action
from planning.kinematics import joint_step, lift
from planning.motion import TICK_S, Array, ease, tick_count
from planning.pull import Pull

LANDED = np.array(Landing.REACH) / 2


@dataclass(eq=False)
class Gait:
    player: TrajectoryPlayer
    estimator: Estimator
    supervisor: Supervisor
    is_feeling: bool = False  # a gripper may meet something now, and means to

    def take_up_pose(self) -> None:
        estimator, player = self.estimator, self.player
        jaws = player.setpoint[JAWS]
        # A joint that went astray while nothing watched keeps its goal, until it is examined.
        sent = player.setpoint[JOINTS] + estimator.model.experience.horns
        limit = farthest_off(estimator.model) if estimator.swinging else math.inf
        angles = np.where(abs(sent - estimator.angles) > limit, sent, estimator.angles)
        player.setpoint = setpoint = changed(player.setpoint, JOINTS, angles)
        setpoint[JAWS] = np.where(jaws >= Arming.JAW_CLOSED, 1.0, jaws.clip(0))
        if estimator.swinging or estimator.model.experience.loose is not None:
            setpoint[SHARE] = estimator.holder
        if not estimator.swinging:
            estimator.count_free_grip()

    def rest(self, seconds: float) -> Activity[None]:
        for _ in range(tick_count(seconds) if seconds > 0.01 else 0):
            yield Command()
            if self.supervisor.hold:
                raise self.supervisor.hold

    def prove(self, gripper: int, pull: Pull) -> Activity[None]:
        """Make a closed gripper the holder, or raise a fault. Either way the robot learns."""
        estimator = self.estimator
        if estimator.holder == gripper:
            estimator.holder, estimator.proof = 1 - gripper, None
        found = yield from pull_test(self.player, estimator, pull)
        estimator.untested = None if estimator.untested == gripper else estimator.untested
        # In a pull that is borne, it is the pushing gripper that rides up the pole a little.
        if found.failure or found.borne.margin_over(pull.wanted) < 1:
            estimator.count_slide()
        model, name, place = estimator.model, GRIPPERS[gripper], estimator.stance[gripper]
        grips, rated, loose = model.experience.grips, model.grip.rated, model.experience.loose
        if found.failure == Failure.CAME_AWAY or (found.failure and loose == gripper):
            self._note_loose(gripper)
        model = model.having_learnt(loose=None)
        if found.failure:
            # One slippery patch says little of the pole, however often it fails. Two say more.
            seats, stance = model.experience.bad_seats, estimator.stance
            is_bad = [any(low < stance[side] < high for low, high in seats) for side in (0, 1)]
            is_new = all(is_bad) or not is_bad[gripper]
            if found.failure == Failure.LEVERED or (found.failure == Failure.SLID and is_new):
                grips = grips.after_failure(rated, pull.borne(0 * pull.pushes))
            estimator.model = model.having_learnt(grips=grips)
            estimator.distrust(gripper)
            reason = f"{name} did not hold at {place * 1e3:.0f} mm: {found.failure}"
            raise Fault(FaultCode.GRIP_FAILED, reason)
        grips = grips.after_pull(rated, found.borne, found.gave)
        estimator.model = model.having_learnt(grips=grips)
        estimator.holder, estimator.proof = gripper, found.borne
        estimator.seat_tilt = max(estimator.tilt(gripper), -Proving.ROCK_RAD)
        if (share := found.borne.margin_over(pull.wanted)) < 1:
            estimator.model = estimator.model.having_learnt(gave_at=place)
            reason = f"{name} bore only {int(100 * share)}% of a test pull"
            raise Fault(FaultCode.GRIP_FAILED, reason)

    def _note_loose(self, gripper: int) -> None:
        """It is no hinge for another pull. If the other is proved, it is landed once more."""
        estimator, place = self.estimator, self.estimator.stance[gripper]
        reason = f"{GRIPPERS[gripper]} did not hold at {place * 1e3:.0f} mm: {Failure.CAME_AWAY}"
        if estimator.model.experience.loose is not None:
            raise Fault(FaultCode.HOLDER_UNPROVEN, f"{reason}, so its jaws do not close")
        estimator.model = estimator.model.having_learnt(loose=gripper)
        estimator.distrust(gripper)
        estimator.swinging = estimator.proof is not None
        raise Fault(FaultCode.GRIP_FAILED, reason)

    def let_go(self, action: Action) -> Activity[None]:
        """The one guard on opening a gripper: the other has borne what is to come."""
        estimator, player = self.estimator, self.player
        proof = estimator.proof if estimator.holder == action.holder else None
        if not (estimator.swinging or (proof and proof.margin_over(action.asked) >= 1)):
            reason = f"{GRIPPERS[action.holder]} has not been seen to bear the coming swing"
            raise Fault(FaultCode.HOLDER_UNPROVEN, reason)
        estimator.swinging = True
        start = changed(player.setpoint, SHARE, action.holder)
        start[JOINTS] += player.nudge
        player.setpoint, player.nudge = start, np.zeros(4)
        jaw = JAWS.start + action.gripper
        if start[jaw] > 0.01:  # after a kill, it may be in the air already
            opened = changed(changed(start, jaw, 0), JOINTS, action.path[0])
            opening_s = max(estimator.model.robot.servo.jaw_s, action.phase("loosen").duration)
            yield from player.follow(ramp(start, opened, opening_s), tracked=False)

    def swing(self, action: Action) -> Activity[TouchWatch]:
        """Play its path. If the gripper meets something, or was only to feel, it draws back."""
        player, estimator = self.player, self.estimator
        player.setpoint = changed(player.setpoint, JOINTS, action.path[0])
        path = np.tile(player.setpoint, (len(action.path) - 1, 1))
        path[:, JOINTS] = action.path[1:]
        lever = action.target - action.swing.holder_at + estimator.model.robot.heel_m
        per_tilt = self._turns(action, 0, -lever, -1) * (action.lands or bool(action.touch))
        quick_rows = max(1, len(path) - action.feeling_rows)
        late = ease(np.linspace(-1.25, 1.25, quick_rows + 1)).tolist()

        def steer(row: int) -> bool:
            """The holder tips under the swing's load, which would move the far gripper."""
            self.supervisor.committed = action.lands and row > Swinging.COMMITTED_SHARE * quick_rows
            tilt = max(estimator.tilt(action.holder), 0.0)
            player.nudge = 0.7 * player.nudge + 0.3 * late[row] * tilt * per_tilt
            return False

        self.supervisor.committed = False
        yield from player.follow(
            path[:quick_rows],
            until=lambda: steer(min(player.played, quick_rows)),
            timed=action.is_timed,
        )
        watch = TouchWatch(estimator, action)
        if quick_rows < len(path):
            yield from self._feel(path[quick_rows:], watch, action.lands, lambda: steer(quick_rows))
        return watch

    def land(self, action: Action) -> Activity[None]:
        """Correct the sag, and close the jaws. The grip is tested when it is to be relied on."""
        player, estimator = self.player, self.estimator
        clamped_s = estimator.time_s + action.phase("clamp").duration - estimator.model.handover_s
        along = min(LANDED[0], max(LANDED[0] / 3, action.clearance / 2))
        yield from self._seat(np.array([along, *LANDED[1:]]))
        here = player.setpoint
        # Jaws that only just reach round a pole cannot draw in a gripper that stands off it.
        press = Landing.PRESS_M + estimator.model.straying + max(0.0, estimator.free_grip()[1])
        pressed = changed(here, JOINTS, here[JOINTS] + self._turns(action, 0, -press, 0))
        closed = changed(pressed, JAWS.start + action.gripper, 1)
        closing_s = max(estimator.model.robot.servo.jaw_s, clamped_s - estimator.time_s)
        closing = ramp(here, closed, closing_s)
        closing[Landing.PRESSING_ROWS :, JOINTS] = pressed[JOINTS]
        squeezing = ramp(closed, closed, Tracking.LAG_ROWS * TICK_S + estimator.model.lag)
        yield from player.follow(np.vstack([closing, squeezing]), tracked=False)
        estimator.note_landing()

    def _seat(self, tolerance: Array) -> Activity[None]:
        """Nudge the joints until the IMUs put the gripper on the pole, where it was sent."""
        player, estimator = self.player, self.estimator
        chain, holder, here = estimator.chain, estimator.holder, player.setpoint
        angles, steered = here[JOINTS], player.nudge
        place = np.array([chain.free_grip(angles, holder, estimator.stance[holder])[0], 0, 0])
        error = yield from self._settle(place, tolerance)
        for attempt in range(Supervision.ATTEMPTS):
            if (abs(error) <= tolerance).all():
                return
            step, path = joint_step(chain, angles, holder, -error, tolerance), [here]
            # Where friction holds it off its seat, pushing ever harder would end in a leap.
            if error[1] < tolerance[1] and abs(error[0]) > tolerance[0]:
                lifted = changed(here, JOINTS, angles + lift(chain, angles, holder))
                path = [lifted] * (1 + 2 * attempt) + [here, here]  # a soft arm is slow to follow
                step *= 0.5 if attempt else 0.0
            player.nudge = np.clip(player.nudge + step, steered - 0.1, steered + 0.1)
            ramps = map(ramp, [here, *path], path, [Landing.CORRECTION_S] * len(path))
            yield from player.follow(np.vstack(list(ramps)), tracked=False)
            before, error = error, (yield from self._settle(place, tolerance))
            if attempt and (abs(error - before) < tolerance / 4).all():
                break
        # Any seat along the pole will do. A lost IMU hides how far out it is.
        reach = np.array(Landing.REACH) * (1 if estimator.measured_joints.all() else 2)
        if (abs(error) > reach)[1:].any():
            estimator.note_bad_seat(place[0])
            off = f"{error[1] * 1e3:.0f} mm and {abs(math.degrees(error[2])):.0f}"
            reason = f"{GRIPPERS[1 - holder]} cannot reach its seat: it stays {off} degrees off"
            raise Fault(FaultCode.SEAT_MISSED, reason)

    def _settle(self, place: Array, tolerance: Array) -> Activity[Array]:
        """Wait until the gripper is seated or at rest. Returns its error."""
        estimator = self.estimator
        for _ in range(Tracking.RINGING_ROWS):
            yield from self.rest(TICK_S)
            error = estimator.free_grip() - place
            error[1] = max(error[1], 0.0)  # it cannot be in the pole, and must not be lifted off it
            is_sure = estimator.angle_doubts.max() < LANDED[2] / 3
            speed = abs(estimator.free_heel_velocity().real)
            is_passing = speed > LANDED[0] / Landing.CORRECTION_S
            is_seated = not is_passing and (abs(error) <= tolerance).all()
            if is_sure and (is_seated or estimator.state().at_rest):
                break
        return np.asarray(error)

    def _feel(
        self, path: Array, watch: TouchWatch, lands: bool, steer: Callable[[], bool]
    ) -> Activity[None]:
        """A stop would press ever harder as the servos catch up, so it turns straight back."""
        player, start = self.player, self.player.setpoint
        # The joints trail a quick swing, and would catch up at several times the speed.
        yield from self.rest(lands * Tracking.EASING_S)
        self.is_feeling = True
        try:
            yield from player.follow(
                path,
                tracked=False,
                until=lambda: steer() or watch.has_touched(player.expected_angles),
            )
            if lands and not watch.is_held_off():
                return
            # As slowly as it came, for as long as it may still be pressing.
            reached = abs(path[:, JOINTS] - player.expected_angles).max(axis=1).argmin()
            came = np.vstack([start, path[: reached + player.played - player.reached]])[::-1]
            slow = came[: tick_count(Touch.DRAWING_BACK_S)]
            # A landing may have slid behind what it met, and is lifted so as not to hook on it.
            out = 2 * lands * lift(self.estimator.chain, came[0, JOINTS], self.estimator.holder)
            came[:, JOINTS] += out * ease(np.arange(len(came))[:, None] / (1.5 * len(slow)))
            rest = cautious(came[len(slow) - 1 :])
            yield from player.switch_to(np.vstack([slow, rest]), blended=True)
        finally:
            self.is_feeling = False
        yield from player.examine_any_astray()  # a horn that skips feels like a touch

    def _turns(self, action: Action, *shift: float) -> Array:
        """That move the open gripper from where it ends: along the pole, out, and in tilt."""
        end, chain = action.path[-1], self.estimator.chain
        return joint_step(chain, end, action.holder, np.array(shift), LANDED / 2)
