"""Put the robot on the pole, measure its grip there, and take it off."""

import math
from typing import Any

import numpy as np

from config.errors import FallError, HardwareError, InputError
from config.files import validate
from config.origins import jaw_misfit
from config.robot import GRIPPERS, JOINTS, SERVOS, Robot
from config.scenario import Goal, Scenario, Start, check_mountable
from config.tuning.control import Arming
from controller.budget import Budget
from controller.links.imu import joint_angles, resting_headings
from controller.links.messages import TICK_S, Order
from controller.prearm import check_calibration, farthest_off
from pcrobot.bench.context import BenchContext
from pcrobot.bench.flags import SessionFlags
from pcrobot.output import messages
from planning.kinematics import wrapped
from planning.model import RobotModel
from planning.motion import Angles
from planning.planner import start_of
from planning.problem import Problem
from runtime import mounting
from runtime.flight import check_start
from runtime.lengths import millimetres
from runtime.mounting import prove_first_grips
from runtime.resuming import mounted_record
from runtime.unknown_pole import PAPERS_POLE, PoleFlags, describe_pole, mounted_stride_mm

SETTLE_S = 0.5


def told_of_pole(robot: Robot, flags: PoleFlags, sim: bool) -> Robot:
    """The robot, as if its file said what these flags do."""
    if flags.length or flags.size or flags.material:
        robot = robot.replaced(pole=describe_pole(robot, flags, sim))
    if flags.mounted_at:
        place = {"mounted_at_mm": millimetres(flags.mounted_at, "--mounted-at")}
        control = validate(type(robot.control), robot.control.model_dump() | place, "--mounted-at")
        robot = robot.replaced(control=control)
    return robot


def bare_scenario(robot: Robot) -> Scenario:
    """The robot file's pole, or else the paper's, mounted as `climb --height` expects."""
    pole = robot.pole or PAPERS_POLE
    foot = robot.control.mounted_at_mm
    start = Start(g1_mm=foot, g2_mm=foot + mounted_stride_mm(robot))
    table = {"pole": pole, "start": start, "goal": Goal(height_mm=pole.length_mm)}
    scenario = validate(Scenario, table, "control.mounted_at_mm")
    check_mountable(scenario, robot, "the robot file")
    return scenario


def scenario_in_hand(
    robot: Robot, material: str | None, size: str | None, flags: SessionFlags
) -> Scenario:
    """The pole that the robot is on, as `mount` was told of it, or as these flags describe it."""
    record = mounted_record(flags.sim, flags.world)
    mounted = record.header.scenario if record and record.header.pole_known else None
    if not (mounted or robot.pole or flags.sim):
        if material is None:
            raise InputError(
                "Say what the pole is made of with --material: "
                f"{', '.join(robot.grip_margin_n)}, or any new name."
            )
        if size is None:
            size = str(robot.gripper.offcut)
            messages.print(f"With no --pole-size, the pole is taken to be the offcut's {size}.")
    known = mounted.pole if mounted else robot.pole or PAPERS_POLE
    told = PoleFlags(size=size, material=material)
    pole = describe_pole(robot.replaced(pole=known), told, flags.sim)
    if mounted is None:
        return bare_scenario(robot.replaced(pole=pole))
    if flags.sim and pole != known:
        raise InputError(f"The simulated pole is {mounted.start_section} {known.material}.")
    return mounted.replaced(pole=pole)


def mount(
    context: BenchContext,
    scenario: Scenario,
    source: object,
    described: bool = True,
    fresh_pack: bool = False,
    checked: bool = True,
) -> Budget:
    """Returns the heat and battery that the robot has left. Unless `checked`, its climb will be."""
    bench, operator, start = context.bench, context.operator, scenario.start
    _require_calibration(context)
    context.take_to_bench()
    _let_jaws_cool(context)
    # Standing asks nothing of the grip margin, which on a new material is measured afterwards.
    seated = bench.robot.seated_on(scenario.start_section)
    problem = Problem.from_scenario(seated, scenario, grip_margin=math.inf)
    check_start(problem, source)
    if checked:
        if described or bench.robot.pole or context.session.simulation:
            _check_jaws(context, scenario, warns=not described)
        volts = bench.status.battery_v
        mounting.check_climb_ahead(context.session, scenario, described, fresh_pack, volts)
    arch = start_of(problem).angles.tolist()
    operator.do(
        "Hold the robot by its middle link, with room for both ends to swing.",
        lambda hands: hands.lay_flat(),
    )
    context.station.warn_of_jump(SERVOS)
    jaw = bench.limit_deg("g1")
    joints = dict(zip(JOINTS, map(math.degrees, arch), strict=True))
    bench.move(joints | dict.fromkeys(GRIPPERS, -jaw))
    operator.do(
        f"Press it onto the pole, with the jaws of g1 (the battery's end) {start.g1_mm:.0f} mm "
        f"above the foot and those of g2 at {start.g2_mm:.0f} mm. Both supports must touch. "
        "The jaws will close: keep your fingers out."
    )
    context.near_pole = True
    context.note.discard()
    mounting.record_mounted(context.session, scenario, described, fresh_pack, proved=False)
    bench.move(dict.fromkeys(GRIPPERS, jaw))
    bench.order(Order.ON_POLE)
    if operator.hands:
        operator.hands.hardware.carry_to(scenario)
    if hand := operator.hands and operator.hands.world.hand:
        hand.hold_under()
    bench.watch(SETTLE_S)
    _stop_if_fallen(context)
    _check_arch(context, arch)
    _prove_grips(context, scenario)
    operator.do("Both grips hold. Take your hand away.", lambda hands: hands.world.restart_clock())
    if hand:
        hand.take_away()
    budget, trouble = mounting.record_mounted(context.session, scenario, described, fresh_pack)
    if trouble:
        operator.tell(f"Warning: {trouble}.")
    return budget


def as_json(scenario: Scenario, budget: Budget) -> dict[str, Any]:
    return {
        "mode": "on-pole",
        **scenario.start.model_dump(),
        "battery_s": round(budget.battery_s),
        "jaw_heat": [round(heat, 3) for heat in budget.heat],
    }


def _check_jaws(context: BenchContext, scenario: Scenario, warns: bool) -> None:
    robot, calibration = context.bench.robot, context.bench.calibration
    misfit = jaw_misfit(robot, scenario.start_section, calibration)
    if misfit and calibration.has_sized_jaws:
        raise HardwareError(f"Nothing has moved. {misfit}")
    if misfit and warns:
        context.operator.tell(f"Warning: {misfit}")


def _prove_grips(context: BenchContext, scenario: Scenario) -> None:
    hand = context.operator.hands and context.operator.hands.world.hand
    context.operator.do(
        "Clip on the tether. Let go slowly, and keep a hand just under the middle link while it "
        "tugs at each grip. If it sinks onto your hand, hold it and run pcrobot unmount."
    )
    trouble = prove_first_grips(context.session, scenario)
    if hand and hand.state and hand.state.caught:
        trouble = "the robot has slid down into your hand"
    if trouble:
        raise HardwareError(
            f"Keep hold: {trouble}. Run pcrobot unmount, and put that right before you mount it "
            "again. If a grip is at fault, clean the pole and the jaws, or fit rubber pads."
        )
    context.bench.watch(TICK_S)


def _let_jaws_cool(context: BenchContext) -> None:
    """They cannot once they hold the pole."""
    session = context.session
    mounting.record_unmounted(session, was_holding=False)
    if wait_s := mounting.cooling_needed_s(session):
        context.operator.do(
            "The jaw servos are too hot for another climb. Leave them open to cool for "
            f"{math.ceil(wait_s / 60)} min.",
            lambda hands: hands.world.cool(wait_s),
        )
        mounting.record_unmounted(session, False, wait_s if session.simulation else 0.0)


def _check_arch(context: BenchContext, arch: Angles) -> None:
    """The user's hand is still on it, so this averages and does not wait for stillness."""
    bench = context.bench
    samples = bench.samples(bench.watch(SETTLE_S))
    if not samples.valid.any():
        raise HardwareError("Keep hold: an IMU gives no data. Run pcrobot unmount, then doctor.")
    angles = joint_angles(resting_headings(samples.accel.mean(0)))
    errors = abs(wrapped(angles - np.array(arch)))
    allowed = farthest_off(RobotModel.of(bench.robot, bench.calibration))
    if errors[worst := errors.argmax()] > allowed:
        raise HardwareError(
            f"Keep hold: {JOINTS[worst]} is {math.degrees(errors[worst]):.0f} degrees from "
            "where it was sent. Run pcrobot unmount, then pcrobot servo test."
        )


def unmount(context: BenchContext) -> None:
    bench, operator = context.bench, context.operator
    bench.require_pwm()
    if not any(bench.status.counts):
        mounting.record_unmounted(context.session, was_holding=False)
        messages.print("The servos are off already.")
        return
    operator.confirm(
        "Both jaws will open. Are you holding the robot's weight, or is it off the pole?"
    )
    mounting.record_unmounted(context.session, was_holding=True)
    if operator.hands:
        operator.hands.take_off_pole()
    context.near_pole = True
    bench.order(Order.BENCH)
    live_jaws = [name for name in GRIPPERS if name in bench.angles()]
    bench.move({name: -bench.limit_deg(name) for name in live_jaws})
    context.near_pole = False
    operator.do("Lift it off, unclip the tether and lay it down. The servos may go limp.")
    bench.order(Order.RELEASE)
    bench.require_pwm()


def calibrate_grip(context: BenchContext) -> dict[str, float]:
    """The pull in newtons that slides each gripper, with the robot hanging from it alone."""
    bench, operator = context.bench, context.operator
    if operator.absent:
        raise InputError("Someone has to read the scale; leave out --yes.")
    _require_calibration(context)
    bench.require_pwm()
    closures = bench.counts.pose(bench.status.counts)[len(JOINTS) :]
    if not context.on_pole or not all(closure >= Arming.JAW_CLOSED for closure in closures):
        raise HardwareError("Both grippers must be holding the pole; run pcrobot mount first.")
    operator.do(
        "Hook a luggage scale to the middle link. The robot will hang from one gripper and you "
        "will pull it loose, perhaps right off: keep the tether short, and be ready to catch it."
    )
    turns = GRIPPERS, GRIPPERS[::-1]
    return {holder: _pull_loose(context, holder, other) for holder, other in turns}


def _pull_loose(context: BenchContext, holder: str, other: str) -> float:
    """However this ends, both jaws are closed again."""
    bench, operator = context.bench, context.operator
    scenario = context.session.simulation.world.scenario if context.session.simulation else None
    operator.do(f"{other} will open.")
    try:
        bench.move({other: -bench.limit_deg(other)})
        bench.watch(SETTLE_S)
        _stop_if_fallen(context)
        newtons = operator.reads(
            f"Pull straight down, ever harder, until {holder} starts to slide or tip. "
            "What did the scale show?",
            lambda hands: hands.pull_until_it_slides(holder),
            "N",
        )
        operator.do(f"Press both grippers back where they were; {other} will close.")
    finally:
        bench.halt()
        bench.move({other: bench.limit_deg(other)})
        if operator.hands and scenario and not operator.hands.world.scenario:
            operator.hands.hardware.carry_to(scenario)
    bench.watch(SETTLE_S)
    operator.do("Let go slowly.", lambda hands: hands.world.restart_clock())
    return newtons


def _require_calibration(context: BenchContext) -> None:
    if failures := list(check_calibration(context.bench.calibration)):
        raise HardwareError("\n".join(["Nothing has moved.", *map(str, failures)]))


def _stop_if_fallen(context: BenchContext) -> None:
    if context.session.simulation and context.session.simulation.world.truth().fell:
        raise FallError("The simulated robot has fallen off the pole.")
