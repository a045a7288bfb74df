"""The climb from start to end: ask the navigator, make the move, and recover if it goes wrong."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TypeVar

from config.robot import GRIPPERS
from controller.budget import Budget, travel_s
from controller.checkpoint import Orders
from controller.estimate import Estimator
from controller.gait import Gait
from controller.jobs import Job, Jobs
from controller.links.messages import TICK_S
from controller.loop import Task
from controller.navigator import Arrived, Blocked, Look, Navigator
from controller.probe import Probe
from controller.route import Route, submit_route
from controller.route_jobs import prepare_probe, prepare_swing
from controller.trouble import Response, Trouble
from planning.motion import Array, Move, Plan, Swing
from planning.problem import Pace, Problem

HANDOVER_S = 0.36  # what settling and probing usually add to a landing; plans allow for it
PREPARING_S = 0.04  # charged in simulation for fitting a swing or a probe to the room it has
RETHINKS = 5  # in a row, without a new grip

T = TypeVar("T")


class Ending(StrEnum):
    REACHED = "reached"
    BLOCKED = "blocked"
    HELD = "held"
    REFUSED = "refused"  # by a pre-arm check; nothing has moved


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    reason: str


class Mission:
    """`alarm` is set from outside when the navigator raises one, and is cleared here."""

    def __init__(
        self,
        orders: Orders,
        navigator: Navigator,
        jobs: Jobs,
        estimator: Estimator,
        budget: Budget,
        tell: Callable[[str], None],
    ) -> None:
        self.navigator = navigator
        self.alarm: Trouble | None = None
        self.target: float | None = None
        self.homeward = False
        self.grips = 0
        self._orders, self._jobs, self._estimator = orders, jobs, estimator
        self._budget, self._tell = budget, tell
        self._phase, self._curl_ends_s = "check", 0.0
        self._weakness = ""  # why plans now spare the servos

    @property
    def phase(self) -> str:
        striding = self._phase == "curl" and self._estimator.time_s > self._curl_ends_s
        return "stride" if striding else self._phase

    @property
    def way_down_s(self) -> float:
        orders = self._orders
        height = max(0.0, self._estimator.stance.upper - orders.home)
        return travel_s(orders.problem, height, orders.pace)

    @property
    def _timed(self) -> bool:
        return any(obstacle.speed for obstacle in self.navigator.obstacles)

    def run(self, gait: Gait) -> Task[Outcome]:
        self._gait = gait
        try:
            if self.homeward:
                return (yield from self._go_home(Outcome(Ending.REACHED, "the robot is back down")))
            outcome = yield from self._pursue()
            if outcome.ending == Ending.HELD or self._orders.and_back:
                self._tell(f"{outcome.reason}; coming down")
                there_and_back = Outcome(outcome.ending, f"{outcome.reason}, and the robot is down")
                return (yield from self._go_home(there_and_back))
            return outcome
        except Trouble as trouble:
            return Outcome(Ending.HELD, trouble.reason)

    def _go_home(self, once_there: Outcome) -> Task[Outcome]:
        problem = self._orders.way_home(self.navigator.keep_out)
        self.navigator = Route(problem, self._orders.pace, self._jobs)
        self.homeward, self.alarm = True, None
        outcome = yield from self._pursue()
        if outcome.ending == Ending.REACHED:
            return once_there
        return Outcome(outcome.ending, f"there is no way down: {outcome.reason}")

    def _pursue(self) -> Task[Outcome]:
        """Follow the navigator to its goal. Ends as held if it is time to turn back."""
        gait, estimator, rethinks = self._gait, self._estimator, 0
        while True:
            climbing = not self.homeward and self._orders.problem.direction > 0
            if climbing and (reason := self._budget.exhausted(self.way_down_s)):
                return Outcome(Ending.HELD, reason)
            try:
                if self.alarm and self.alarm.response == Response.BACK_OUT:
                    raise self.alarm
                self.alarm = None
                match self.navigator.next_step(estimator.state()):
                    case Move() as move:
                        yield from self._move(move)
                        rethinks = 0
                    case Look() as look:
                        yield from self._look(look)
                    case Arrived():
                        return Outcome(Ending.REACHED, "both grippers passed the goal")
                    case Blocked(reason):
                        yield from self._back_out()
                        if self._weakness:
                            raise Trouble(Response.HOLD, f"{self._weakness}; so {reason}")
                        return Outcome(Ending.BLOCKED, reason)
                    case None:
                        self._phase = "think"
                        yield from gait.rest(TICK_S)
            except Trouble as trouble:
                if trouble.response == Response.HOLD:
                    raise
                self._tell(trouble.reason)
                if estimator.strength < 1:
                    self._weakness = self._weakness or trouble.reason
                yield from self._back_out(trouble.reason)
                rethinks += 1
                if trouble.response == Response.BACK_OUT or rethinks > RETHINKS:
                    raise

    def _move(self, move: Move, retreat: bool = False) -> Task[None]:
        gait, estimator, name = self._gait, self._estimator, GRIPPERS[move.gripper]
        if self._timed:
            self._phase = "wait"
            yield from gait.rest(move.phase("loosen").start - estimator.time_s)
        self._tell(f"{name} is moving from {move.origin * 1e3:.0f} to {move.target * 1e3:.0f} mm")
        self._phase = "loosen"
        seconds, probe = yield from self._let_go(move.swing, move.phase("loosen").duration)

        self.target = move.target
        self._phase, self._curl_ends_s = "curl", estimator.time_s + len(seconds) * TICK_S / 2
        yield from gait.swing(move.swing, seconds, move.target, self._timed, retreat)

        self._phase, clamped_s = "clamp", estimator.time_s + move.phase("clamp").duration
        quickest_s = self._orders.problem.jaw_times(Pace.FAST)[0]
        yield from gait.land(probe, max(0.002, move.clearance / 3), clamped_s, quickest_s)
        self.target = None
        self.grips += 1
        self._tell(f"{name} holds at {estimator.stance[move.gripper] * 1e3:.0f} mm")

    def _look(self, look: Look) -> Task[None]:
        orders, swing = self._orders, look.swing
        self._phase = "look"
        seconds, _ = yield from self._let_go(swing, orders.problem.jaw_times(orders.pace)[0])
        yield from self._gait.swing(swing, seconds, None, self._timed)
        yield from self._gait.rest(look.dwell_s)

    def _let_go(self, swing: Swing, loosen_s: float) -> Task[tuple[Array, Probe]]:
        """Open the gripper that `swing` frees; meanwhile, time the swing and its landing."""
        gait, estimator, holder = self._gait, self._estimator, swing.holder
        known = replace(
            self._orders.problem, obstacles=self.navigator.obstacles, start_time=estimator.time_s
        )
        if not estimator.swinging and not gait.is_seated(holder) and gait.is_seated(1 - holder):
            yield from self._prove(1 - holder, known)
            yield from gait.reseat(holder)
        yield from self._prove(holder, known)
        job = self._jobs.submit(PREPARING_S, prepare_swing, known, swing, loosen_s)
        yield from gait.let_go(1 - holder, loosen_s)
        return (yield from self._await(job))

    def _prove(self, holder: int, known: Problem) -> Task[None]:
        if not self._gait.is_proven(holder):
            pose = 1 - holder, self._estimator.stance[1 - holder], self._estimator.angles
            job = self._jobs.submit(PREPARING_S, prepare_probe, known, *pose)
            yield from self._gait.prove(holder, (yield from self._await(job)))

    def _await(self, job: Job[T]) -> Task[T]:
        while not job.done():
            yield from self._gait.rest(TICK_S)
        return job.result()

    def _back_out(self, why: str = "the way is blocked") -> Task[None]:
        """Take hold again: the way the gripper came, unless that is long, heavy or changed."""
        gait, estimator, mover = self._gait, self._estimator, 1 - self._estimator.holder
        if not estimator.swinging:
            return
        self._phase = "back out"
        try:
            # The nearest seat is the best, unless it is the one that has just failed.
            burdensome = (gait.swings > 1 or estimator.strength < 1) and not gait.at_bad_seat
            if burdensome or self._timed or not gait.can_retrace:
                known = replace(self._orders.problem, obstacles=self.navigator.keep_out)
                plan = yield from self._await(
                    submit_route(self._jobs, known, self._orders.pace, estimator.state())
                )
                if isinstance(plan, Plan):
                    return (yield from self._move(plan.moves[0], retreat=True))
                if not gait.can_retrace:
                    raise Trouble(Response.HOLD, plan.reason)
            self.target = estimator.stance[mover]
            yield from gait.retrace()
        except Trouble as trouble:
            raise Trouble(Response.HOLD, f"{why}; then, backing out, {trouble.reason}") from None
        self.target = None
        self._tell(f"{GRIPPERS[mover]} is back on its last grip")
