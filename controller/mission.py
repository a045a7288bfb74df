"""What each mode of a climb does: choose a step, make it, and recover if it goes wrong."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from config.robot import GRIPPERS
from config.tuning.control import Proving
from controller.budget import Budget, travel_s
from controller.checkpoint import Orders
from controller.estimate import Estimator
from controller.faults import Fault, FaultCode, Response
from controller.gait import Gait
from controller.grip_load import GripLoad
from controller.jobs import Job, Jobs
from controller.links.messages import TICK_S
from controller.modes import Event, Mode
from controller.navigator import Arrived, Blocked, Feel, Look, Navigator, Scout
from controller.outcome import Ending, Outcome
from controller.preparation import Preparation, Readiness, prepare, prepare_test
from controller.route import Route, is_on_time, submit_regrip
from controller.setbacks import Setbacks
from controller.stepping import Consent
from controller.supervisor import Supervisor, creeping
from controller.touch import feel_for, is_held_off, landing_watch, learn_from, map_what_stopped
from controller.trajectory import Activity
from planning.motion import Move, Plan
from planning.problem import Pace, Problem

T = TypeVar("T")


class Mission:
    """`activities` has the work of each mode that moves the robot. `tell` records an event."""

    _step: Move | Look  # the one under way
    _known: Problem  # the map as it stood when that step was chosen
    _preparation: Preparation

    def __init__(
        self,
        orders: Orders,
        navigator: Navigator,
        scout: Scout | None,
        jobs: Jobs,
        gait: Gait,
        estimator: Estimator,
        supervisor: Supervisor,
        budget: Budget,
        consent: Consent,
        tell: Callable[[str], None],
    ) -> None:
        self.navigator = navigator
        self.outcome: Outcome | None = None
        self.target: float | None = None  # where the open gripper is bound
        self.homeward = False
        self.grips = 0
        self.activities: dict[Mode, Callable[[], Activity[Event]]] = {
            Mode.PLANNING: self._plan,
            Mode.PROVING: self._prove,
            Mode.RELEASING: self._release,
            Mode.SWINGING: self._swing,
            Mode.FEELING: self._feel,
            Mode.LANDING: self._land,
            Mode.RETREATING: self._retreat,
        }
        self._orders = orders
        self._scout = scout
        self._jobs = jobs
        self._gait = gait
        self._estimator = estimator
        self._supervisor = supervisor
        self._budget = budget
        self._consent = consent
        self._tell = tell
        self._phase = "check"
        self._curl_ends_s = 0.0
        self._asked: list[GripLoad | None] = [None, None]  # of each gripper, as the holder
        self._setbacks = Setbacks()
        self._once_home = Outcome(Ending.REACHED, "the robot is back down")

    @property
    def phase(self) -> str:
        """The paper's name for this part of a move."""
        striding = self._phase == "curl" and self._estimator.time_s > self._curl_ends_s
        return "stride" if striding else self._phase

    @property
    def way_down_s(self) -> float:
        orders = self._orders
        height = max(0.0, self._estimator.stance.upper - orders.home)
        return travel_s(orders.problem, height, orders.pace)

    def set_off(self) -> None:
        if self.homeward:
            self._turn_for_home()

    def recover_from(self, fault: Fault, response: Response) -> Event:
        """Note what is to follow the retreat or the hold that this fault calls for."""
        if outcome := self._setbacks.reason_to_hold(fault, response):
            self.outcome = outcome
            return Event.HOLD
        if self.homeward and response == Response.TURN_BACK:
            response = Response.REPLAN
        if response != Response.TURN_BACK or self._setbacks.retreat:
            self._tell(fault.reason)
        self._asked = [None, None]
        self._setbacks.note_fault(fault, response)
        return Event.RETREAT

    @property
    def _timed(self) -> bool:
        return any(obstacle.speed for obstacle in self.navigator.obstacles)

    def _plan(self) -> Activity[Event]:
        if not self._estimator.swinging:
            self._estimator.count_off()
        while True:
            self._check_before_step()
            match self._consent.next_step(self.navigator, self._estimator.state()):
                case Move() | Look() as step:
                    self._begin(step)
                    return Event.DONE
                case Arrived():
                    arrived = Outcome(Ending.REACHED, "both grippers passed the goal")
                    return self._conclude(arrived, self._orders.and_back)
                case Blocked(reason, by_sight):
                    and_back = self._orders.and_back
                    self._setbacks.note_blocked(reason, by_sight, self.homeward, and_back)
                    return Event.RETREAT
                case None:
                    self._phase = "think"
                    yield from self._gait.rest(TICK_S)

    def _check_before_step(self) -> None:
        supervisor, problem = self._supervisor, self._orders.problem
        climbing = not self.homeward and problem.direction > 0
        spent = self._budget.exhausted(self.way_down_s) if climbing else None
        crept = creeping(self._estimator) if climbing and problem.pole_is_round else None
        for fault in filter(None, (spent, crept, supervisor.alarm)):
            if supervisor.response(fault) != Response.CONTINUE:
                raise fault
        supervisor.alarm = None

    def _begin(self, step: Move | Look) -> None:
        estimator = self._estimator
        self._step = step
        if isinstance(step, Move):
            way = f"from {step.origin * 1e3:.0f} to {step.target * 1e3:.0f} mm"
            self._tell(f"{GRIPPERS[step.gripper]} is moving {way}")
        self._phase = "loosen" if isinstance(step, Move) else "look"
        problem = estimator.model.experience.applied_to(self._orders.problem)
        obstacles = self.navigator.obstacles
        self._known = replace(problem, obstacles=obstacles, start_time=estimator.time_s)

    def _prove(self) -> Activity[Event]:
        """See the holder carry more than this swing will ask of it, unless it has already."""
        gait, estimator, holder = self._gait, self._estimator, self._step.swing.holder
        if not estimator.swinging and not gait.is_seated(holder) and gait.is_seated(1 - holder):
            yield from self._reseat(holder)
        preparation = yield from self._prepare()
        asked, test = preparation.asked, preparation.holder_test
        proof = gait.proofs[holder]
        if test and not (proof and proof.margin_over(asked) >= Proving.LEAST_MARGIN):
            self._check_provable(test.proves, asked, FaultCode.GRIP_UNPROVABLE)
            yield from gait.prove(holder, test)
        elif proof:
            self._check_provable(proof, asked, FaultCode.PROOF_OUTGROWN)
        self._asked[holder] = asked
        return Event.DONE

    def _reseat(self, gripper: int) -> Activity[None]:
        estimator = self._estimator
        if not self._gait.is_proven(1 - gripper):
            pose = gripper, estimator.stance[gripper], estimator.angles
            work = self._known, estimator.model, *pose
            job = self._jobs.submit(prepare_test, *work)
            yield from self._gait.prove(1 - gripper, (yield from self._await(job)))
        yield from self._gait.reseat(gripper)

    def _prepare(self) -> Activity[Preparation]:
        step, estimator = self._step, self._estimator
        holder = step.swing.holder
        in_doubt = self._scout and isinstance(step, Move) and self._scout.doubts(step.target)
        now = Readiness(
            angles=estimator.angles,
            other_at=None if estimator.swinging else estimator.stance[1 - holder],
            proof=self._gait.proofs[holder],
            next_asked=self._asked[1 - holder],
            loosen_s=self._loosen_s,
            lands=isinstance(step, Move),
            presses_up=isinstance(step, Feel) and step.way > 0,
            feels_its_way=bool(in_doubt) and not self._timed,
        )
        work = self._known, estimator.model, step.swing, now
        job = self._jobs.submit(prepare, *work)
        self._preparation = yield from self._await(job)
        self._gait.joint_ranges = self._preparation.joint_ranges
        return self._preparation

    def _check_provable(self, proof: GripLoad, asked: GripLoad, code: FaultCode) -> None:
        """A robot that cannot prove a flip inches. Going down, its best proof then has to serve."""
        margin = proof.margin_over(asked)
        if margin >= 1:
            return
        if code == FaultCode.GRIP_UNPROVABLE and not self._setbacks.retreat:
            flips = not isinstance(self._step, Move) or self._step.is_flip
            if flips and not self._timed and self._gait.lessons.give_up_flips():
                code = FaultCode.GRIP_WEAK
            elif self.homeward:
                return
        name = GRIPPERS[self._step.swing.holder]
        percent = int(100 * margin)
        reason = f"a test pull on {name} comes to only {percent}% of what the next swing asks"
        fault = Fault(code, reason)
        if self._supervisor.response(fault) != Response.CONTINUE:
            raise fault

    @property
    def _loosen_s(self) -> float:
        if isinstance(self._step, Move):
            return self._step.phase("loosen").duration
        return self._orders.problem.jaw_times(self._orders.pace)[0]

    def _release(self) -> Activity[Event]:
        step = self._step
        if isinstance(step, Move) and self._timed:
            self._phase = "wait"
            yield from self._gait.rest(step.phase("loosen").start - self._estimator.time_s)
            self._phase = "loosen"
            state = self._estimator.state()
            if not is_on_time(step, state, self.navigator.obstacles, share=1.0):
                raise Fault(FaultCode.SWING_LATE, "the obstacles have moved on during the test")
        yield from self._gait.let_go(1 - step.swing.holder, self._loosen_s)
        return Event.FEEL if isinstance(step, Feel) else Event.DONE

    def _swing(self) -> Activity[Event]:
        step, gait = self._step, self._gait
        if isinstance(step, Look):
            yield from gait.swing(step.swing, self._preparation.timing, None, self._timed)
            yield from gait.rest(step.dwell_s)
            return Event.LOOKED
        self.target = step.target
        self._phase = "curl"
        self._curl_ends_s = self._estimator.time_s + len(self._preparation.timing) * TICK_S / 2
        timing, gentle_rows = self._preparation.timing, self._preparation.gentle_rows
        watch = landing_watch(self._estimator)
        feeling = (gentle_rows, watch.has_touched) if gentle_rows else None
        yield from gait.swing(step.swing, timing, step.target, self._timed, feeling)
        if feeling and (watch.felt.touched or is_held_off(self._estimator)):
            assert self._scout
            fault = map_what_stopped(self._estimator, gait.lessons, self._scout)
            if self.homeward:
                self.navigator = self._way_home(self._scout)
            raise fault
        return Event.DONE

    def _feel(self) -> Activity[Event]:
        """A jammed joint also stops a gripper, so a touch counts only once it has come back."""
        feel, estimator = self._step, self._estimator
        assert isinstance(feel, Feel)
        gripper = 1 - estimator.holder
        self._phase, self.target = "feel", estimator.stance[gripper]
        felt = yield from feel_for(feel, self._preparation.timing, self._gait, estimator)
        yield from self._gait.retrace()
        self.target = None
        self._tell(f"{GRIPPERS[gripper]} {learn_from(felt, feel, estimator)}")
        return Event.DONE

    def _land(self) -> Activity[Event]:
        move, estimator = self._step, self._estimator
        assert isinstance(move, Move)
        self._phase = "clamp"
        clamped_s = estimator.time_s + move.phase("clamp").duration
        quickest_s = self._orders.problem.jaw_times(Pace.FAST)[0]
        tolerance = max(0.002, move.clearance / 3)
        assert self._preparation.landing_test
        yield from self._gait.land(self._preparation.landing_test, tolerance, clamped_s, quickest_s)
        self.target = None
        self.grips += 1
        self._note_progress()
        place_mm = estimator.stance[move.gripper] * 1e3
        self._tell(f"{GRIPPERS[move.gripper]} holds at {place_mm:.0f} mm")
        return Event.DONE

    def _note_progress(self) -> None:
        stance = self._estimator.stance
        upward = not self.homeward and self._orders.problem.direction > 0
        reached = stance.g1 + stance.g2 if upward else -stance.g1 - stance.g2
        self._gait.note_good_move()
        self._setbacks.note_progress(reached)

    def _retreat(self) -> Activity[Event]:
        retreat = self._setbacks.retreat
        assert retreat
        unsound = self._gait.unsound_gripper()
        if unsound is not None:
            self._phase = "back out"
            yield from self._take_hold(unsound)
        self._setbacks.retreat = None
        if retreat.outcome is None:
            return Event.DONE
        return self._conclude(retreat.outcome, retreat.then_home)

    def _take_hold(self, mover: int) -> Activity[None]:
        """Go back the way the gripper came, unless that is long, heavy, changed or no good."""
        gait, estimator = self._gait, self._estimator
        burdensome = gait.swings > 1 or estimator.model.experience.strength < 1
        if burdensome or self._timed or not gait.can_retrace:
            known = replace(self._orders.problem, obstacles=self.navigator.keep_out)
            job = submit_regrip(self._jobs, known, self._orders.pace, estimator.state(), mover)
            plan = yield from self._await(job)
            if isinstance(plan, Plan):
                self._begin(plan.moves[0])
                for part in (self._prove, self._release, self._swing, self._land):
                    yield from part()
                return
            if not gait.can_retrace:
                raise Fault(FaultCode.NO_RETREAT, plan.reason)
        self.target = estimator.stance[mover]
        yield from gait.retrace()
        self.target = None
        self._tell(f"{GRIPPERS[mover]} is back on its last grip")

    def _conclude(self, outcome: Outcome, then_home: bool) -> Event:
        if then_home and not self.homeward:
            self._tell(f"{outcome.reason}; coming down")
            self._once_home = replace(outcome, reason=f"{outcome.reason}, and the robot is down")
            self._turn_for_home()
            return Event.TURNED
        back = self.homeward and outcome.ending == Ending.REACHED
        self.outcome = self._once_home if back else outcome
        return Event.FINISHED

    def _turn_for_home(self) -> None:
        self.navigator = self._way_home(self.navigator)
        if self._gait.lessons.blames_pole:  # nothing is left to gain by the risk of a flip
            self._gait.lessons.give_up_flips()
        self.homeward = True
        self._setbacks.note_turn()
        self._supervisor.alarm = None

    def _way_home(self, mapped_by: Navigator) -> Route:
        return Route(self._orders.way_home(mapped_by.keep_out), self._orders.pace, self._jobs)

    def _await(self, job: Job[T]) -> Activity[T]:
        while not job.done():
            yield from self._gait.rest(TICK_S)
        return job.result()
