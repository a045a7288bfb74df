"""Each thing that a climb needs: of the pole, the servos, the grip, the jaws' heat and the pack."""

import copy
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import cycle, islice
from typing import Any

from config.physics import GRAVITY
from config.pole import Pole
from config.robot import JOINTS
from config.tuning.control import Arming, Caution, Grips, Proving, Reserves
from controller.budget import Budget, travel_s
from controller.checkpoint import Orders
from controller.prearm import steepest_deg
from planning import fit
from planning.belief import Action, Belief
from planning.feasibility import Feasibility
from planning.motion import NoPlan
from planning.moves import held_gap
from planning.problem import Problem
from planning.rehearsal import Way
from planning.scene import Scene


class Verdict(StrEnum):
    NO = "no"  # the gravest is first
    MARGINAL = "marginal"
    YES = "yes"


@dataclass(frozen=True)
class Margin:
    name: str
    have: float
    need: float
    unit: str
    fix: str
    comfortable: float = 1.1  # the least ratio that is not marginal
    hopeless: float = 1.0  # and the least that may yet do; lower where `have` is in doubt
    assumed: bool = False  # it rests on a figure that nobody has measured

    @property
    def ratio(self) -> float:
        return self.have / self.need if self.need > 0 else math.inf

    @property
    def verdict(self) -> Verdict:
        if self.ratio < self.hopeless - 1e-9:
            return Verdict.NO
        return Verdict.MARGINAL if self.ratio < self.comfortable - 1e-9 else Verdict.YES

    def as_json(self) -> dict[str, Any]:
        figures = {"have": round(float(self.have), 3), "need": round(float(self.need), 3)}
        words = {"unit": self.unit, "fix": self.fix, "verdict": self.verdict.value}
        return {"name": self.name, **figures, **words, "assumed": self.assumed}

    def __str__(self) -> str:
        have, need = (f"{figure:.4g} {self.unit}".strip() for figure in (self.have, self.need))
        return f"{self.name}: it has {have} and needs {need}. {self.fix}"


def of_the_pole(belief: Belief, pole: Pole) -> Iterator[Margin]:
    problem = belief.problem
    thinnest, thickest = problem.robot.gait.jaw_range_mm
    gripper, last = problem.robot.gripper, problem.goal + problem.direction * problem.strides[0]
    sections = [pole.section_at(place * 1e3) for place in (problem.start.lower, last)]
    sizes = [size for section in sections for size in section[:2]]
    face, behind = gripper.face_mm[0], max(map(gripper.face_needed_mm, sections))
    fix = (
        f"The jaws hold {thinnest:g} to {thickest:g} mm, and reach {face:g} mm back. "
        "Choose another pole, or fit other jaws and describe them under [gripper]."
    )
    bounds = (thickest, max(sizes)), (min(sizes), thinnest), (face, behind)
    have, need = min(bounds, key=lambda pair: pair[0] / pair[1])
    yield Margin("jaw range", have, need, "mm", fix, comfortable=1.0)
    toward, sideways = map(abs, pole.lean_deg)
    steepest = min(steepest_deg(belief.model, section, pole.lean_deg[0]) for section in sections)
    fix = "Stand the pole more upright. If it is round, mount the robot on its underside."
    yield Margin("lean", steepest, toward, "deg", fix)
    if sideways:
        fix = "Mount the robot on the side that the pole leans toward or away from."
        yield Margin("sideways lean", Arming.STEEPEST_DEG[1], sideways, "deg", fix)


def of_the_ground(belief: Belief) -> Margin:
    problem, start = belief.model.posed(belief.problem), belief.rest
    grounded = Scene.of(replace(problem, obstacles=(), floor=start.stance.lower))
    gap, _ = held_gap(grounded, start.angles, 0, start.stance.g1, 0.0, 0.0)
    need_mm = (problem.clearance - gap) * 1e3
    fix = f"Mount it with its lower gripper at least {1.2 * need_mm:.0f} mm above the ground."
    return Margin("ground", start.stance.lower * 1e3, need_mm, "mm", fix)


def of_the_robot(belief: Belief, pole: Pole) -> Iterator[Margin]:
    """What a flip asks is needed. With only what hanging asks, it can still inch along."""
    rules, model = Feasibility(belief, 1.0), belief.model
    needs = rules.needs()
    stall, torques = model.each("stall_torque"), needs.torques / Caution.HEAVIEST_LOAD
    worst = int((torques / stall).argmax())
    guessed = not all(joint.measured for joint in model.joints)
    # Weak joints are planned a gentler flip, but their test pull must still outdo hanging.
    enough = max(torques[worst], needs.hanging.moment) * (1 + model.joints[worst].load_friction)
    servos = f"Fit joint servos of over {125 * enough / GRAVITY:.0f} kg.cm"
    fix = f"{servos}, starting with {JOINTS[worst]}, or lighten the robot."
    yield Margin("torque", stall[worst], torques[worst], "N m", fix, 1.0, 0.9, guessed)
    if stall[worst] < 0.9 * torques[worst]:
        return

    fix = "Mount it in line with the lean" if model.grip_limits().twist else servos
    fix = f"It cannot pull hard enough on a grip to prove it. {fix}, or lighten the robot."
    hopeless = needs.flip_proof / max(needs.step_proof, 1e-3)
    shares = 100 * needs.flip_proof, 100
    yield Margin("test pull", *shares, "% of a flip's", fix, 1.0, hopeless or 1.0, guessed)

    # Even to inch along, a poor seat must pass the test pull for hanging.
    step = needs.hanging.times(rules.proof_factor * math.exp(2 * Grips.SEAT_SIGMA))
    flip, rated = needs.flip.times(rules.proof_factor), model.grip.rated
    comfort, is_bare = math.exp(Grips.PRIOR_SIGMA), model.robot.gripper.pads == "none"
    pads = 'Face the jaws with rubber, and set pads = "rubber" under [gripper]. ' * is_bare
    fix = f"{pads}Stronger jaw servos or a lighter robot would help."
    if not model.grip.is_measured:
        fix += f" To measure it, run pcrobot calibrate grip --material {pole.material}."
    pulled = (1 + Caution.SWINGING_SHARE / 2) * Proving.AIMS.item(0)  # as a flip's test really is
    limits = comfort * pulled, step.moment / flip.moment, not model.grip.is_measured
    yield Margin("grip", rated.moment, flip.moment, "N m", fix, *limits)
    fix = pads or "Clean the pole and the pads."
    if model.grip_limits().twist:
        fix += " A sideways lean twists the grip: mount the robot in line with the lean."
    have, need = (model.robot.heel_m * load.slide for load in (rated, flip))
    yield Margin("friction", have, need, "", fix, comfort, step.slide / flip.slide, assumed=True)


def of_the_route(belief: Belief, actions: Sequence[Action]) -> Iterator[Margin]:
    problem = belief.model.posed(belief.problem)
    low, high = sorted((problem.start.lower, problem.goal))
    crossed = [each for each in problem.obstacles if low < each.bottom() < high]
    need = problem.strides[0]
    if crossed:
        tallest = replace(max(crossed, key=lambda each: each.height), speed=0.0)
        alone = replace(problem, obstacles=(tallest,), floor=-math.inf)
        need = max(need, min(fit.stride_needed(alone, tallest, up) for up in (True, False)))
    fix = "The tallest obstacle takes this stride. Mount the robot on a clearer side of the pole."
    yield Margin("reach", problem.strides[1] * 1e3, need * 1e3, "mm", fix, hopeless=0.0)
    if crossed and actions:
        tightest = min(actions, key=lambda action: (action.caution, action.clearance))
        fix = (
            f"Near {tightest.target * 1e3:.0f} mm it keeps less in hand than usual. Measure the "
            "obstacles carefully, and make the first climb with --step."
        )
        have, need = tightest.clearance * 1e3, problem.clearance * 1e3
        yield Margin("clearance", have, need, "mm", fix, 0, 0)
        have, need = Feasibility(belief, tightest.caution).sigmas, Caution.SIGMAS + 1
        if have < need:
            yield Margin("room for error", have, need, "times its likely error", fix, 1.0, 0.0)


def of_no_route(problem: Problem, blocked: NoPlan) -> Margin:
    """How far it gets, of how far it must."""
    start = problem.start.lower
    stop = start if blocked.obstacle is None else problem.obstacles[blocked.obstacle].bottom()
    need_mm = abs(problem.goal - start) * 1e3
    have_mm = min(abs(stop - start) * 1e3, 0.99 * need_mm)
    reason = re.sub(r" \(condition \d\)", "", blocked.reason)  # the paper's names for them
    fix = f"There is no route: {reason}. Choose a nearer goal, or another side of the pole."
    return Margin("reach", have_mm, need_mm, "mm", fix)


def of_the_reserves(orders: Orders, budget: Budget, out: Way, back: Way) -> Iterator[Margin]:
    """The pack must also satisfy the pre-arm check, whose guess at the time is generous."""
    problem, pace, start = orders.problem, orders.pace, orders.problem.start.lower
    up_s = max(out.seconds, travel_s(problem, problem.goal - start, pace))
    down_s = max(back.seconds, orders.way_down_s(problem.goal))
    fix = "Charge the pack and mount with --fresh-pack, fit a larger one, or climb less far."
    need_min = (up_s + Reserves.WAY_DOWN * down_s) / 60
    yield Margin("battery", max(0.0, budget.battery_s) / 60, need_min, "min", fix, assumed=True)

    budget, count = copy.deepcopy(budget), math.ceil(len(out.actions) * out.scale)
    limit, hottest = Reserves.TURN_BACK_HEAT, max(budget.heat)
    fix = "Let the jaw servos cool off the pole, fit ones that run cooler, or climb less far."
    for made, action in enumerate(islice(cycle(out.actions), count)):
        risen, hottest = (problem.goal - start) * made / count, max(hottest, *budget.heat)
        if budget.jaws_s(travel_s(problem, risen, pace)) <= 0:
            limit = min(limit, 0.99 * hottest)
            fix = f"It will turn back at about {(start + risen) * 1e3:.0f} mm. {fix}"
            break
        closed_s = action.phase("clamp").duration / 2
        holding = [k == action.holder for k in (0, 1)]
        budget.spend(action.end - action.start - closed_s, holding, None)
        budget.spend(closed_s, (True, True), None)
    yield Margin("heat", 100 * limit, 100 * hottest, "% of cutting out", fix, 1.05, assumed=True)
