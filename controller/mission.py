"""What each mode of a climb does: choose an action, make it, and recover if it goes wrong."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from config.robot import GRIPPERS
from config.tuning.control import Caution
from controller.budget import Budget
from controller.checkpoint import Orders
from controller.faults import Fault, FaultCode, Response
from controller.gait import Gait
from controller.jobs import Job
from controller.modes import Event, Mode
from controller.navigator import Arrived, Blocked, Navigator
from controller.outcome import Ending, Outcome
from controller.recovery import Recovery
from controller.stepping import Consent
from controller.supervisor import creeping
from controller.trajectory import Activity
from planning import reasons
from planning.belief import Action
from planning.motion import TICK_S, NoPlan
from planning.problem import Pace

T = TypeVar("T")


@dataclass(eq=False)
class Mission:
    _orders: Orders
    navigator: Navigator
    _gait: Gait
    _budget: Budget
    _consent: Consent
    grips: int

    def __post_init__(self) -> None:
        self.outcome: Outcome | None = None
        self.target: float | None = None  # where the open gripper is bound
        self.homeward = False
        self.activities: dict[Mode, Callable[[], Activity[Event]]] = {
            Mode.PLANNING: self._plan,
            Mode.PROVING: self._prove,
            Mode.RELEASING: self._release,
            Mode.SWINGING: self._swing,
            Mode.FEELING: self._swing,
            Mode.LANDING: self._land,
            Mode.RETREATING: self._retreat,
        }
        self._estimator, self._supervisor = self._gait.estimator, self._gait.supervisor
        self._tell = self._supervisor.tell
        self._phase, self._curl_ends_s = "check", 0.0
        self._recovery = Recovery()
        self.once_home: Outcome | None = None

    @property
    def phase(self) -> str:
        """The paper's name for this part of a move."""
        striding = self._phase == "curl" and self._estimator.time_s > self._curl_ends_s
        return "stride" if striding else self._phase

    @property
    def way_down_s(self) -> float:
        return self._orders.way_down_s(self._estimator.stance.upper)

    def recover_from(self, fault: Fault, response: Response) -> Event:
        """Note what is to follow the retreat or the hold that this fault calls for."""
        if outcome := self._recovery.reason_to_hold(fault, response):
            self.outcome = outcome
            return Event.HOLD
        if response < Response.REPLAN or (self.homeward and response == Response.TURN_BACK):
            response = Response.REPLAN
        if response != Response.TURN_BACK or self._recovery.retreat:
            self._tell(fault.reason)
        if fault.code == FaultCode.HOLDER_SLIPPING:
            self._estimator.distrust(self._estimator.holder)
        self.navigator.start_afresh()
        self._consent.withdraw()
        self._recovery.note_fault(fault, response)
        return Event.RETREAT

    def test_grip(self, gripper: int, to_step: bool = False) -> Activity[None]:
        """Where no swing is to follow at once."""
        job = self.navigator.first_pull(self._estimator.state(), gripper, to_step)
        pull = yield from self._wait_for(job)
        yield from self._gait.prove(gripper, pull)

    def _wait_for(self, job: Job[T]) -> Activity[T]:
        while not job.done():
            yield from self._gait.rest(TICK_S)
        return job.result()

    @property
    def direction(self) -> int:
        return -1 if self.homeward else self._orders.problem.direction

    def _plan(self) -> Activity[Event]:
        if self.navigator.scout:
            self.navigator.scout.correct_count(self._estimator)
        yield from self._gait.player.examine_any_astray()
        loose = self._estimator.model.experience.loose
        if loose is not None and not self._estimator.swinging:
            yield from self.test_grip(loose)
        and_back = self._orders.and_back
        while True:
            self._check_before_step()
            step = self._consent.next_step(self.navigator, self._estimator.state())
            if isinstance(step, Action) and (circling := self._recovery.progress.stalled):
                step = Blocked(circling)
            match step:
                case Action():
                    self._begin(step)
                    return Event.DONE
                case Arrived():
                    yield from self._come_to_rest()
                    arrived = Outcome(Ending.REACHED, "both grippers passed the goal")
                    return self._conclude(arrived, and_back)
                case Blocked(reason, by_sight):
                    self._recovery.note_blocked(reason, by_sight, self.homeward, and_back)
                    return Event.RETREAT
                case None:
                    self._phase = "think"
                    yield from self._gait.rest(TICK_S)

    def _come_to_rest(self) -> Activity[None]:
        """Its last grip is tested until it holds, though at the foot once is enough."""
        has_failed = self._recovery.progress.fault and not self.homeward
        is_in_doubt = has_failed or self._estimator.untested is not None
        if is_in_doubt and (self.homeward or not self._orders.and_back):
            yield from self.test_grip(1 - self._estimator.holder)
        if self.homeward:
            yield from self._gait.player.share_weight()

    def _check_before_step(self) -> None:
        supervisor, estimator = self._supervisor, self._estimator
        climbing = self.direction > 0
        spent = self._budget.exhausted(self.way_down_s) if climbing else None
        crept = creeping(estimator) if climbing and estimator.model.grip.section.is_round else None
        for fault in filter(None, (spent, crept, supervisor.alarm)):
            if supervisor.response(fault) != Response.CONTINUE:
                raise fault
        supervisor.alarm, progress = None, self._recovery.progress
        has_failed = bool(progress.fault and progress.fault.code == FaultCode.GRIP_FAILED)
        is_impaired = supervisor.computer_is_late or not estimator.measured_joints.all()
        self.navigator.tries, self.navigator.is_troubled = progress.tries, has_failed or is_impaired

    def _begin(self, action: Action) -> None:
        self._action = action
        # The test pull ends the clamping of the gripper that is to hold.
        self._phase = "clamp" if action.lands else "feel" if action.touch else "look"
        reached = self.direction * self._estimator.stance.middle
        self._recovery.progress.note(reached, action.lands, self._estimator.swinging)
        if action.lands:
            origin = self._estimator.stance[action.gripper]
            way = f"from {origin * 1e3:.0f} to {action.target * 1e3:.0f} mm"
            self._tell(f"{GRIPPERS[action.gripper]} is moving {way}")

    def _prove(self) -> Activity[Event]:
        holder, pull = self._action.holder, self._action.pull
        if pull:
            if self._estimator.untested == 1 - holder and not self._action.is_timed:
                yield from self.test_grip(1 - holder)  # a pull would throw it, if its jaws are open
            yield from self._gait.prove(holder, pull)
        return Event.DONE

    def _release(self) -> Activity[Event]:
        action = self._action
        early_s = action.phase("loosen").start - self._estimator.time_s
        must_land = self._recovery.retreat is not None  # to think again would be no sooner
        if action.is_timed and early_s < -Caution.LATE_S / 2 and not must_land:
            raise Fault(FaultCode.SWING_LATE, "the obstacles have moved on meanwhile")
        if action.is_timed or self._orders.pace == Pace.PAPER:
            yield from self._gait.rest(early_s)
        if action.lands:
            self._phase = "loosen"
        yield from self._gait.let_go(action)
        return Event.FEEL if action.touch else Event.DONE

    def _swing(self) -> Activity[Event]:
        action, estimator, name = self._action, self._estimator, GRIPPERS[self._action.gripper]
        if action.lands:
            self.target, self._phase = action.target, "curl"
            self._curl_ends_s = estimator.time_s + action.phase("curl").duration
        watch = yield from self._gait.swing(action)
        if action.touch:
            self._tell(f"{name} {watch.correct_count(action.touch)}")
        elif watch.touched:
            estimator.note_bad_seat(watch.place.real)
            if self.navigator.scout:
                self.navigator.scout.note_felt(watch.footprint())
            reason = f"{name} felt something at {watch.place.real * 1e3:.0f} mm"
            raise Fault(FaultCode.SEAT_MISSED, reason)
        return Event.DONE if action.lands else Event.LOOKED

    def _land(self) -> Activity[Event]:
        self._phase = "clamp"
        yield from self._gait.land(self._action)
        self.target = None
        self.grips += 1
        gripper = self._action.gripper
        self._tell(f"{GRIPPERS[gripper]} holds at {self._estimator.stance[gripper] * 1e3:.0f} mm")
        return Event.DONE

    def _retreat(self) -> Activity[Event]:
        retreat = self._recovery.retreat
        assert retreat
        if self._estimator.swinging:
            self._phase = "back out"
            found = yield from self._wait_for(self.navigator.landing(self._estimator.state()))
            if isinstance(found, NoPlan):
                raise Fault(FaultCode.NO_RETREAT, found.reason)
            self._begin(found[0])
            for part in (self._release, self._swing, self._land):
                yield from part()
        self._recovery.retreat = None
        if retreat.outcome is None:
            return Event.DONE
        return self._conclude(retreat.outcome, retreat.then_home)

    def _conclude(self, outcome: Outcome, then_home: bool) -> Event:
        cure = reasons.cure(self._orders.problem)
        if outcome.fault == FaultCode.GRIP_FAILED and cure not in outcome.reason:
            outcome = replace(outcome, reason=f"{outcome.reason}; {cure}")
        if then_home and not self.homeward:
            self._tell(f"{outcome.reason}; coming down")
            self.turn_for_home(replace(outcome, reason=f"{outcome.reason}, and the robot is down"))
            return Event.TURNED
        if self.homeward and outcome.ending == Ending.REACHED:
            outcome = self.once_home or replace(outcome, reason="the robot is back down")
        self.outcome = outcome
        return Event.FINISHED

    def turn_for_home(self, once_home: Outcome | None) -> None:
        self.navigator.head_for(self._orders.way_home)
        self.homeward, self.once_home = True, once_home
        self._recovery = Recovery()
        self._supervisor.alarm = None
