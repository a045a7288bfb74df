"""Record a mounting or an unmounting, and test the first grips. Heat and battery carry over."""

import math
from dataclasses import replace

from config.errors import HardwareError
from config.origins import grip_margin
from config.scenario import Scenario
from controller.budget import Budget, travel_s
from controller.links.loop import ticks
from controller.links.messages import Command
from controller.outcome import Ending
from controller.prearm import check_heat, check_reserve
from planning.problem import Pace, Stance
from runtime import checkpoints, keeper
from runtime.assembly import assemble
from runtime.check.assessment import refusal_of
from runtime.departure import first_header
from runtime.flight import Flight, problem_for
from runtime.formats.checkpoint import MOUNTED, MOUNTING, StoredCheckpoint, boot_id
from runtime.formats.header import LogHeader
from runtime.log.inputs import InputRecorder
from runtime.resuming import Earlier, unused
from runtime.session import Session


def check_climb_ahead(
    session: Session, scenario: Scenario, described: bool, fresh_pack: bool, volts: float | None
) -> None:
    """Refuse now what a climb would refuse, at any pace, once the jaws had closed."""
    checkpoints.reserve(session.folder)
    flight = session.flight_on(scenario)
    header = _header(session, flight, fresh_pack)
    assert header.checkpoint
    budget = Budget(session.robot.endurance, header.checkpoint.used_s)
    budget.spend(0.0, (False, False), volts)
    problem = header.problem
    way_s = travel_s(problem, (problem.goal - problem.start.lower) * described, Pace.FAST)
    for failure in check_reserve(budget, way_s, way_s * (problem.direction > 0)):
        raise HardwareError(f"Nothing has moved.\n{failure}")
    can_tell = described and math.isfinite(problem.grip_margin)
    if can_tell and (refusal := refusal_of(flight, header, session.jobs)):
        raise HardwareError(
            f"Nothing has moved. {refusal}\nTo measure its grip, mount it with no scenario."
        )


def record_mounted(
    session: Session,
    scenario: Scenario,
    described: bool = True,
    fresh_pack: bool = False,
    proved: bool = True,
) -> tuple[Budget, str | None]:
    """The robot holds at the scenario's start. Returns what it has left, and any trouble saving.

    A scenario that the user has not `described` has the robot file's pole, or else a guess.
    """
    flight = replace(session.flight_on(scenario), unknown_pole=not described)
    header = _header(session, flight, fresh_pack)
    assert header.checkpoint
    budget = Budget(session.robot.endurance, header.checkpoint.used_s, header.checkpoint.heat)
    height = header.problem.start.upper
    record = StoredCheckpoint(
        header=header.stored(),
        clock_s=header.epoch_s,
        unix_s=session.backend.time_of_day(),
        boot=boot_id(),
        elapsed_s=0.0,
        phase=MOUNTED,
        hold_s=budget.hold_s(header.orders.way_down_s(height)),
        is_down=height <= header.orders.home,
        log=None,
        outcome="reached",
        reason="the robot has been mounted",
        code="reached",
    )
    if not proved:
        reason = "its mounting was not finished, so its grips are not proved"
        record = replace(
            record, phase=MOUNTING, is_down=True, outcome="held", reason=reason, code="refused"
        )
    trouble = checkpoints.save(session.folder, record)
    if not flight.sim and not proved:
        keeper.appoint(session.folder)
    return budget, trouble


def _header(session: Session, flight: Flight, fresh_pack: bool) -> LogHeader:
    robot, scenario, now_s = session.robot, flight.scenario, _lasting_now_s(session)
    site = scenario.start_section, scenario.pole.material
    margin = grip_margin(robot, *site, session.calibration).value or math.inf  # until measured
    mounted = Stance(scenario.start.g1_mm / 1e3, scenario.start.g2_mm / 1e3)
    problem = problem_for(flight, robot, session.backend, mounted, grip_margin=margin)
    checkpoint = unused(problem.start)
    if earlier := Earlier.if_usable(session.folder):
        checkpoint = earlier.remounted(robot, now_s, problem.start, session.calibration)
    return replace(
        first_header(flight, problem, session.backend, now_s),
        checkpoint=replace(checkpoint, used_s=0.0) if fresh_pack else checkpoint,
        pole_known=not flight.unknown_pole or flight.sim or robot.pole is not None,
    )


def record_unmounted(session: Session, was_holding: bool, rested_s: float = 0.0) -> None:
    """Nothing may stop the user from taking the robot off, so this never fails.

    `rested_s` is time for which a simulated robot has lain with its clock stopped.
    """
    earlier = Earlier.if_usable(session.folder)
    if earlier is None:
        checkpoints.forget(session.folder)
        return
    now_s = _lasting_now_s(session)
    checkpoint = earlier.aged(session.robot, now_s + rested_s, was_holding)
    record = replace(
        earlier.stored,
        header=replace(earlier.header, checkpoint=checkpoint, memory=None).stored(),
        clock_s=now_s,
        unix_s=session.backend.time_of_day(),
        boot=boot_id(),
        is_down=True,
        on_pole=False,
    )
    checkpoints.save(session.folder, record)


def cooling_needed_s(session: Session) -> float:
    """How long an unmounted robot should rest, if a climb would be refused for its jaws' heat."""
    earlier = Earlier.if_usable(session.folder)
    if earlier is None:
        return 0.0
    budget = earlier.budget(session.robot, _lasting_now_s(session))
    first_moves_s = travel_s(earlier.header.problem, 0.0, earlier.header.pace)
    return budget.cooling_s if any(check_heat(budget, first_moves_s)) else 0.0


def _lasting_now_s(session: Session) -> float:
    """As the next command's clock will have it: a world's starts again on each pole."""
    return session.simulation.world.time_s if session.simulation else session.clock.now()


def prove_first_grips(session: Session, scenario: Scenario) -> str | None:
    """With the user's hand under it. No jaw opens. Returns what is wrong, if anything is."""
    flight, backend = session.flight_on(scenario), session.backend
    problem = problem_for(flight, session.robot, backend, grip_margin=math.inf)
    standing = replace(problem, goal=problem.start.lower)
    header = first_header(flight, standing, backend, session.clock.now())
    inputs = InputRecorder(session.jobs, None)
    climber = assemble(header, inputs)
    climber.only_tests_grips = True
    command = Command()
    for _ in ticks(session.clock):
        command = climber.tick(session.link.exchange(command)).command
        inputs.take()
        if outcome := climber.outcome:
            return None if outcome.ending == Ending.REACHED else outcome.reason
    raise AssertionError("the beat never ends")
