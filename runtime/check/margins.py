"""Each thing that a climb needs: of the pole, the servos, the grip, the jaws' heat and the pack."""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from config.calibration import Calibration
from config.origins import jaw_misfit
from config.pole import Pole
from config.robot import GRIPPERS, JOINTS
from config.tuning.check import Limits, Sampling
from config.tuning.control import Proving, Reserves, Routing
from controller.budget import Budget, travel_s
from controller.checkpoint import home_of
from controller.grip_capacity import GripCapacity
from controller.imu import GRAVITY
from planning import fit
from planning.clearance import pose_clearance
from planning.model import RobotModel
from planning.motion import NoPlan
from planning.planner import start_angles
from planning.problem import Pace, Problem
from runtime.check.forecast import Forecast, Played, glance
from runtime.check.margin import Margin

KG_CM_PER_NM = 10.2


def of_the_pole(problem: Problem, pole: Pole) -> Iterator[Margin]:
    thinnest, thickest = problem.robot.gait.jaw_range_mm
    sections = [pole.section_at(height) for height in _heights_mm(problem)]
    sizes = [size for section in sections for size in section[:2]]
    gripper = problem.robot.gripper
    behind = max(map(gripper.face_needed_mm, sections))
    fix = (
        f"The jaws hold {thinnest:g} to {thickest:g} mm, and reach {gripper.face_mm[0]:g} mm back. "
        "Choose another pole, or fit other jaws and describe them under [gripper]."
    )
    bounds = (thickest, max(sizes)), (min(sizes), thinnest), (gripper.face_mm[0], behind)
    have, need = min(bounds, key=lambda pair: pair[0] / pair[1])
    yield Margin("jaw range", have, need, "mm", fix, comfortable=1.0)
    toward, sideways = map(abs, pole.lean_deg)
    yield Margin("lean", Limits.STEEPEST_DEG, toward, "deg", "Stand the pole more upright.")
    if sideways:
        fix = "Mount the robot on the side that the pole leans toward or away from."
        yield Margin("sideways lean", Limits.SIDEWAYS_DEG, sideways, "deg", fix)


def of_the_jaws(problem: Problem, pole: Pole, calibration: Calibration) -> Iterator[Margin]:
    for height in _heights_mm(problem) if calibration.has_sized_jaws else ():
        if misfit := jaw_misfit(problem.robot, pole.section_at(height), calibration):
            yield Margin("jaw calibration", 0, 1, "for this pole", misfit)
            return


def of_the_ground(problem: Problem) -> Margin:
    start = problem.start
    lifted = replace(problem, obstacles=(), floor=-math.inf)
    grounded = replace(lifted, floor=start.lower)
    below = -pose_clearance(grounded, start_angles(lifted), 0, start.g1).obstacle
    need_mm = (below + problem.clearance) * 1e3
    fix = f"Mount it with its lower gripper more than {need_mm:.0f} mm above the ground."
    return Margin("ground", start.lower * 1e3, need_mm, "mm", fix)


def of_the_joints(model: RobotModel, moves: Sequence[Played]) -> Iterator[Margin]:
    stall = np.array([joint.stall_torque for joint in model.joints])
    needs = np.max([move.torques for move in moves], axis=0) / Routing.HEAVIEST_LOAD
    worst = int((needs / stall).argmax())
    assumed = not all(joint.measured for joint in model.joints)
    fix = f"Fit a stronger servo at {JOINTS[worst]}, or lighten the robot."
    yield Margin("torque", stall[worst], needs[worst], "N m", fix, hopeless=0.0, assumed=assumed)
    share = min(move.provable for move in moves)
    fix = (
        "No gripper lets go until the joints have pulled on the other harder than the swing will. "
        "Fit stronger joint servos, lighten the robot, or lessen a sideways lean."
    )
    unit, hopeless = "% of a swing's load", Limits.LEAST_PROOF
    yield Margin("test pull", 100 * share, 100, unit, fix, hopeless=hopeless, assumed=assumed)


def of_the_grip(
    problem: Problem, pole: Pole, capacity: GripCapacity, moves: Sequence[Played]
) -> Iterator[Margin]:
    assumed = not capacity.is_measured
    need = max(move.asked.moment for move in moves)
    fix = "Fit stronger jaw servos, face the jaws with rubber, or lighten the robot."
    if assumed:
        fix += f" To measure it, run pcrobot calibrate grip --material {pole.material}."
    yield Margin("grip", capacity.moment, need, "N m", fix, *Limits.GRIP, assumed=assumed)
    if capacity.friction:
        friction = Proving.HEEL_M * max(move.asked.slide for move in moves)
        fix = "Face the jaws with rubber."
        if problem.sideways and problem.pole_is_round:
            fix += " A sideways lean twists the grip: mount the robot in line with the lean."
        yield Margin("friction", capacity.friction, friction, "", fix, assumed=True)


def of_the_route(problem: Problem, forecast: Forecast) -> Iterator[Margin]:
    low, high = sorted((problem.start.lower, problem.goal))
    crossed = [each for each in problem.obstacles if low < each.bottom() < high]
    need = problem.strides[0]
    if crossed:
        tallest = replace(max(crossed, key=lambda each: each.height), speed=0.0)
        alone = replace(problem, obstacles=(tallest,), floor=-math.inf)
        need = max(need, min(fit.stride_needed(alone, tallest, up) for up in (True, False)))
    fix = "The tallest obstacle takes this stride. Mount the robot on a clearer side of the pole."
    yield Margin("reach", problem.strides[1] * 1e3, need * 1e3, "mm", fix, hopeless=0.0)
    if crossed and forecast.moves:
        gap_mm = min(move.clearance for move in forecast.moves) * 1e3
        fix = "Measure the obstacles carefully, and make the first climb with --step."
        yield Margin("clearance", gap_mm, problem.clearance * 1e3, "mm", fix, 2.0, hopeless=0.0)


def of_no_route(problem: Problem, blocked: NoPlan) -> Margin:
    """How far it gets, of how far it must."""
    start = problem.start.lower
    stop = start if blocked.obstacle is None else problem.obstacles[blocked.obstacle].bottom()
    need_mm = abs(problem.goal - start) * 1e3
    have_mm = min(abs(stop - start) * 1e3, 0.99 * need_mm)
    fix = f"There is no route: {blocked.reason}. Choose another goal, or another side of the pole."
    return Margin("reach", have_mm, need_mm, "mm", fix)


def of_no_swing(problem: Problem, model: RobotModel, pace: Pace, stuck: NoPlan) -> Margin:
    """For a robot that cannot climb even a bare pole: would stronger servos mend that?"""
    servo = problem.robot.servo
    have = min(servo.each("stall_torque_nm", JOINTS))
    usual = Routing.LEAST_LEVER_M * problem.robot.mass_kg * GRAVITY / Routing.HEAVIEST_LOAD
    for factor in Sampling.STRONGER:
        need = factor * max(have, usual)
        torques = {name: max(servo.of(name).stall_torque_nm, need) for name in JOINTS}
        outputs = {
            name: getattr(servo, name).model_copy(update={"stall_torque_nm": torque})
            for name, torque in torques.items()
        }
        robot = problem.robot.model_copy(update={"servo": servo.model_copy(update=outputs)})
        if isinstance(glance(replace(problem, robot=robot), model, pace), Forecast):
            fix = f"Fit joint servos of over {need * KG_CM_PER_NM:.0f} kg.cm, or lighten the robot."
            return Margin("torque", have, need, "N m", fix, assumed=not model.joints[0].measured)
    fix = (
        f"It cannot climb even a bare pole: {stuck.reason}. Check the servos' travel, the links' "
        "lengths and the grip margin."
    )
    return Margin("reach", 0.0, abs(problem.goal - problem.start.lower) * 1e3, "mm", fix)


def of_the_reserves(
    problem: Problem, pace: Pace, budget: Budget, forecast: Forecast
) -> Iterator[Margin]:
    """The pack must also satisfy the pre-arm check, whose guess at the time is generous."""
    height = max(0.0, problem.goal - home_of(problem))
    up_s = max(forecast.duration_s, travel_s(problem, problem.goal - problem.start.lower, pace))
    down_s = max(forecast.back.seconds, travel_s(problem, height, pace))
    fix = "Charge the pack and mount with --fresh-pack, fit a larger one, or climb less far."
    need_min = (up_s + Reserves.WAY_DOWN * down_s) / 60
    yield Margin("battery", max(0.0, budget.battery_s) / 60, need_min, "min", fix, assumed=True)
    yield _of_the_heat(problem, pace, copy.deepcopy(budget), forecast)


def _of_the_heat(problem: Problem, pace: Pace, budget: Budget, forecast: Forecast) -> Margin:
    count, start = math.ceil(forecast.out.count), problem.start.lower
    limit, hottest = Reserves.TURN_BACK_HEAT, max(budget.heat)
    fix = "Let the jaw servos cool off the pole, fit ones that run cooler, or climb less far."
    turned_back = False
    for made, move in enumerate(islice(cycle(forecast.out.moves), count)):
        risen = (problem.goal - start) * made / count
        hottest = max(hottest, *budget.heat)
        if not turned_back and budget.jaws_s(travel_s(problem, risen, pace)) <= 0:
            turned_back, limit = True, min(limit, 0.99 * hottest)
            fix = f"It will turn back at about {(start + risen) * 1e3:.0f} mm. {fix}"
        budget.spend(move.open_s, [side != move.gripper for side in range(len(GRIPPERS))], None)
        budget.spend(move.seconds - move.open_s, (True, True), None)
    return Margin("heat", 100 * limit, 100 * hottest, "% of cutting out", fix, 1.05, assumed=True)


def _heights_mm(problem: Problem) -> tuple[float, ...]:
    """The starting grips, and the farthest that one may go."""
    farthest = problem.goal + problem.direction * problem.strides[0]
    return problem.start.g1 * 1e3, problem.start.g2 * 1e3, farthest * 1e3
