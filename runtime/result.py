"""How a climb ended: as the robot believes and, in simulation, as the physics saw it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from config.errors import Exit
from controller.checkpoint import Checkpoint
from controller.climber import Climber
from controller.faults import FaultCode
from controller.outcome import Ending, Outcome
from controller.prearm import BUTTON_PRESSED
from planning.problem import Obstacle
from runtime.formats.results import FinalTruth
from runtime.lengths import in_mm

if TYPE_CHECKING:
    from runtime.backends.simulated import Truth

EXITS = {
    "reached": Exit.DONE,
    "blocked": Exit.UNREACHABLE,
    "held": Exit.HELD,
    "fell": Exit.CRASHED,
    "collided": Exit.CRASHED,
}


@dataclass(frozen=True)
class ClimbResult:
    outcome: str  # reached, blocked, held, fell or collided
    reason: str
    code: str  # a stable name for the reason
    duration_s: float
    grips: int
    highest_mm: float  # that the lower gripper held at, during this flight
    doubt_mm: float  # its counted position is right to within this, 19 times in 20
    obstacles: tuple[Obstacle, ...]  # as the robot believes them
    armed: bool  # False if a pre-arm check refused the climb
    hold_s: float  # how long the robot may stay where it is
    checkpoint: Checkpoint | None  # None if nothing has moved
    truth: "Truth | None" = None
    log: Path | None = None
    unwritten: tuple[str, ...] = ()  # what the disk would not take

    @property
    def exit_status(self) -> Exit:
        return Exit.FAILED if self.outcome == "held" and not self.armed else EXITS[self.outcome]

    def as_json(self) -> dict[str, Any]:
        result = {
            "outcome": self.outcome,
            "reason": self.reason,
            "code": self.code,
            "duration_s": round(self.duration_s, 2),
            "grips": self.grips,
            "highest_mm": round(self.highest_mm, 1),
            "doubt_mm": round(self.doubt_mm, 1),
            "obstacles": list(map(scenario_keys, self.obstacles)),
        }
        if self.truth:
            figures = {key: getattr(self.truth, key) for key in FinalTruth.__annotations__}
            result["truth"] = {key: value and round(value, 2) for key, value in figures.items()}
        return result


def summarise(climber: Climber, outcome: Outcome, highest: float) -> ClimbResult:
    problem, stance = climber.orders.problem, climber.estimator.stance
    if outcome.fault == FaultCode.BUTTON and not climber.armed:
        outcome = replace(outcome, ending=Ending.REFUSED, reason=str(BUTTON_PRESSED))
    armed = outcome.ending != Ending.REFUSED
    if outcome.ending == Ending.REACHED and problem.within and not climber.mission.homeward:
        outcome = replace(outcome, reason=f"the lower gripper holds at {stance.lower * 1e3:.0f} mm")
    return ClimbResult(
        outcome=outcome.ending.value if armed else "held",
        reason=outcome.reason,
        code=outcome.code,
        duration_s=climber.elapsed_s,
        grips=climber.mission.grips,
        highest_mm=max(highest, stance.lower) * 1e3,
        doubt_mm=climber.estimator.odometry.doubt * 1e3,
        obstacles=climber.mission.navigator.obstacles,
        armed=armed,
        hold_s=climber.budget.hold_s(climber.mission.way_down_s),
        checkpoint=climber.checkpoint(),
    )


def judged(result: ClimbResult, truth: "Truth", collided: bool) -> ClimbResult:
    """The physics has the last word: a fall or a collision overrules what the robot believes."""
    result = replace(result, truth=truth)
    if truth.fell:
        reason = "the robot lost its hold on the pole"
        return replace(result, outcome="fell", code="fell", reason=reason)
    if collided:
        return replace(result, outcome="collided", code="collided", reason=truth.first_collision)
    return result


def scenario_keys(obstacle: Obstacle) -> dict[str, Any]:
    bottom, top, width = obstacle.bottom(), obstacle.top(), obstacle.width
    keys: dict[str, Any] = {"polygon_mm": [[in_mm(x), in_mm(y)] for x, y in obstacle.outline]}
    if set(obstacle.outline) == {(x, y) for x in (bottom, top) for y in (0.0, width)}:
        box = {"bottom_mm": bottom, "height_mm": top - bottom, "width_mm": width}
        keys = {key: in_mm(metres) for key, metres in box.items()}
    keys["speed_mm_s"] = in_mm(obstacle.speed)
    return keys | {"collar": True} if obstacle.collar else keys
