"""Find where an obstacle really is: g2, which is the lighter, slides up to it with open jaws."""

import math
from dataclasses import dataclass, replace

import numpy as np

from config.tuning import control as tuning
from planning.belief import Action, Touch
from planning.feasibility import Feasibility
from planning.kernels.layout import OBSTACLE
from planning.kinematics import lift
from planning.motion import TICK_S, Array, Rest, ease, interpolated
from planning.moves import Miss, Step
from planning.problem import Obstacle, Problem, Stance
from planning.retime import demand
from planning.scene import Scene
from planning.stances import GRIPPER_BITS

HOLDER, FEELER = 0, 1
FOOT_M = 0.001  # a fitting of any shape stands at least this far out, over its whole height


@dataclass(frozen=True)
class Stroke:
    """The places of the open gripper, as it feels for one obstacle in one way."""

    index: int
    way: int
    start: float  # where it is sure to be clear
    touch: float
    sigma: float  # of that, as the obstacle may not fill its outline
    end: float  # where it is sure to have met it

    def approach(self, problem: Problem) -> Problem:
        """The climb to where g1 holds for it."""
        (shortest, longest), near = problem.strides, tuning.Routing.STOP_WITHIN_M
        stride = max(longest - abs(self.end - self.start) - near, 1.5 * shortest)
        goal = self.start - self.way * stride
        return replace(problem, goal=goal, within=near, last=HOLDER, upward=self.way > 0)


def stroke_for(rules: Feasibility, index: int, way: int) -> Stroke | None:
    """None if a touch there would not leave the robot much surer of its place."""
    mapped = rules.belief.problem.obstacles[index]
    doubt, obstacle = rules.belief.sigma_to(mapped), rules.belief.placed(mapped)
    # The support may catch a low obstacle or pass over it, as the gripper sags or not.
    soonest = _meeting(rules, replace(obstacle, margin=0.0), way, 0.0, lifted=0.3)
    whole = obstacle.likeliest
    is_hollow = obstacle.slender or (obstacle.core and way < 0)  # what was seen may be a shelf
    least = (whole.height, FOOT_M) if obstacle.slender else (FOOT_M, whole.width)
    solid = whole.box(whole.bottom(), *least) if is_hollow else whole
    latest = _meeting(rules, replace(whole, outline=solid.outline, margin=0.0), way, 0.0, 1.1)
    sigma = math.hypot(tuning.Touch.SIGMA_M, (latest - soonest) / math.sqrt(12), mapped.margin / 2)
    is_lost = mapped.bottom() == rules.belief.odometry.lost
    if obstacle.speed or is_lost or not sigma < tuning.Touch.WORTHWHILE * doubt:
        return None
    start = _meeting(rules, rules.problem.obstacles[index], way, 3 * rules.problem.clearance, 0.3)
    end = latest + way * (rules.sigmas * doubt + tuning.Touch.OVERRUN_M)
    return Stroke(index, way, start, (soonest + latest) / 2, sigma, end)


def feel(rules: Feasibility, rest: Rest, stroke: Stroke) -> Action | Miss:
    """Swing to the start of the stroke, and slide on as far as only the gripper could touch."""
    problem, way, holder_at = rules.problem, stroke.way, rest.stance[HOLDER]
    end = holder_at + way * min(way * (stroke.end - holder_at), problem.strides[1])
    speed = tuning.Touch.SPEED_M_S * TICK_S
    places = np.arange(stroke.start, end, way * speed)
    if len(places) < 2 or way * (stroke.start - holder_at) < problem.strides[0]:
        return Miss("seat", abs(stroke.start - holder_at))
    slide = _hovering(rules, holder_at, places)
    others = replace(problem, obstacles=rules.belief.problem.obstacles)
    arms = Scene.of(others).survey(slide, HOLDER, holder_at, bodies=0b11111 - GRIPPER_BITS[FEELER])
    if (gap := arms["gap"][way * (places - stroke.touch) < 0, OBSTACLE].min(initial=1)) < 0:
        return Miss("obstacle", -float(gap), stroke.index)
    action = rules.make(rest, Step(FEELER, stroke.start, pose=slide[0]))
    if isinstance(action, Miss):
        return action

    # It gathers speed gently, and the holder must also bear its push.
    rows = np.arange(len(slide))
    slide = _hovering(rules, holder_at, stroke.start + way * speed * rows * ease(rows / 8))
    asked = demand(rules.scene, HOLDER, slide).times(tuning.Touch.PUSHING if way > 0 else 1.0)
    landmark = rules.belief.problem.obstacles[stroke.index].bottom(rest.time)
    touch = Touch(landmark, way, stroke.touch, stroke.sigma, -len(slide))
    sliding = replace(action, path=np.vstack([action.path, slide]), feeling_rows=len(slide))
    return rules.checked(rest, replace(sliding, asked=asked, touch=touch))


def _meeting(rules: Feasibility, obstacle: Obstacle, way: int, gap: float, lifted: float) -> float:
    """Where the hovering gripper first comes within `gap` of an obstacle. NaN if it never does."""
    face = obstacle.bottom() if way > 0 else obstacle.top()
    places = face + way * np.arange(-0.15, 0.03, 0.0005)
    stride = way * rules.problem.strides[1] * 0.8
    pose = _hovering(rules, 0.0, np.array([stride]), lifted)[0]
    scene = Scene.of(replace(rules.problem, obstacles=(obstacle,), floor=-math.inf))
    poses = scene.survey(pose, HOLDER, places - stride, apart=(), bodies=GRIPPER_BITS[FEELER])
    meets = poses["gap"][:, OBSTACLE] + scene.padding <= gap
    return float(places[meets.argmax()]) if meets.any() else math.nan


def _hovering(rules: Feasibility, holder_at: float, places: Array, lifted: float = 1.0) -> Array:
    """The even arches that hold the gripper just off the pole at each place."""
    chain = rules.scene.mechanism.chain
    knots = np.linspace(places.min(), places.max(), min(len(places), 12))
    arches = [chain.seated(Stance(holder_at, place)) for place in knots.tolist()]
    poses = np.array([arch + lifted * lift(chain, arch, HOLDER) for arch in arches])
    return interpolated(places, knots, poses)
