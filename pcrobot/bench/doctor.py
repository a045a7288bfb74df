"""`doctor`: look at everything, and move nothing."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from rich import box
from rich.table import Table
from rich.text import Text

from bringup.bench import Bench
from config.calibration import Calibration
from config.calibration_store import CalibrationStore
from config.errors import HardwareError
from config.robot import Robot, load_robot
from config.saving import Kind, check_output
from controller.links.counts import oscillator_hz
from controller.links.loop import run
from controller.links.messages import TICK_S, SpineMode
from drivers.cameras.camera import Camera
from drivers.clock import Clock, RealClock
from pcrobot.bench.context import open_flagged_session
from pcrobot.bench.flags import SessionFlags
from pcrobot.options import LinkName
from reports.tables import Description
from runtime.doctor import chips, host
from runtime.doctor.bundle import last_log, save_bundle
from runtime.doctor.chips import Check, Verdict, judged
from runtime.lock import robot_folder
from runtime.session import Session

WATCH_S, FIRST_FRAME_S = 0.6, 2.0
DARKEST_SPREAD = 2.0  # grey levels; a covered lens gives less
COLOURS = {Verdict.OK: "green", Verdict.WARN: "yellow", Verdict.FAIL: "red", Verdict.SKIP: "dim"}


def examine(flags: SessionFlags, camera: bool, bundle: Path | None = None) -> list[Check]:
    if bundle:
        check_output(bundle, Kind.BUNDLE)
    robot = load_robot(flags.robot_file)
    serial = flags.link == LinkName.SERIAL
    wanted = "a board that answers" if serial else f"/dev/i2c-{robot.wiring.i2c_bus}"
    checks, session = [], None
    with ExitStack() as stack:
        try:
            session = stack.enter_context(open_flagged_session(flags, robot))
            found = "simulated" if flags.sim else f"open to user {os.getuid()}"
            checks.append(Check("permissions", Verdict.OK, wanted, found))
            checks.extend(_chip_checks(session))
        except HardwareError as error:
            found, _, fix = str(error).partition(". ")
            name = "link" if session else "permissions"
            checks.append(Check(name, Verdict.FAIL, wanted, found, fix))
        if session:
            checks.append(chips.calibration_check(session.calibration))
        if camera and (session or not flags.sim):
            checks.append(_camera_check(robot, session))
    if not flags.sim:
        checks += [] if serial else [host.bus_speed_check(robot.wiring.i2c_bus)]
        checks.append(host.supply_check())
    checks += [host.speed_check(), host.memory_check()]
    if bundle:
        log = last_log(robot_folder(flags.sim, flags.world), flags.sim)
        save_bundle(bundle, checks, robot, _calibration(session, flags.sim), log)
    return checks


def _calibration(session: Session | None, simulated: bool) -> Calibration:
    """A real robot's is wanted most when the robot would not open."""
    if session:
        return session.calibration
    return Calibration() if simulated else CalibrationStore.real().load()


def describe_checks(checks: list[Check]) -> Description:
    table = Table("check", "", "expected", "found", box=box.SIMPLE_HEAD, show_edge=False)
    for check in checks:
        verdict = Text(check.verdict, COLOURS[check.verdict])
        table.add_row(Text(check.name), verdict, Text(check.expected), Text(check.found))
    yield from (table, "")
    for check in checks:
        if check.fix:
            yield Text(f"{check.name}: {check.found}. {check.fix}", COLOURS[check.verdict])
    failed = sum(check.verdict == Verdict.FAIL for check in checks)
    yield f"{failed} of {len(checks)} checks failed." if failed else "No check failed."


def _chip_checks(session: Session) -> Iterator[Check]:
    robot = session.robot
    bench = Bench(robot, session.calibration, session.link, session.clock)
    statuses, survey = bench.watch(WATCH_S), session.link.survey()
    if survey.firmware is not None:
        from deploy.image import build_name

        name, running = build_name(), survey.firmware
        yield judged("firmware", name in running, name, running, "Run pcrobot flash.")
        yield chips.tick_check(run(chips.under_load(bench.status), session.link, session.clock))
    yield chips.pca9685_check(robot, survey, statuses)
    yield (mux := chips.mux_check(robot, survey))
    yield chips.clash_check(robot, survey)
    if mux.verdict == Verdict.OK:
        yield from chips.imu_checks(robot, session.calibration, survey, statuses)
    period_s = session.link.pulse_period_s()
    on_pole = bench.status.mode == SpineMode.ON_POLE
    yield chips.clock_check(session.calibration, period_s and oscillator_hz(period_s), on_pole)
    yield chips.battery_check(robot, bench.status.battery_v)


def _camera_check(robot: Robot, session: Session | None) -> Check:
    if session and session.simulation:
        return _frame_check(robot, session.backend.open_camera()[0], session.clock)
    from drivers.cameras.sources import open_camera

    try:
        with closing(open_camera(robot.camera)) as camera:
            return _frame_check(robot, camera, RealClock())
    except HardwareError as error:
        found, _, fix = str(error).partition(". ")
        fix = f"{fix} For climbs with --known-map alone, add --no-camera.".strip()
        return Check("camera", Verdict.FAIL, _size(*robot.camera.size_px), found, fix)


def _frame_check(robot: Robot, camera: Camera, clock: Clock) -> Check:
    expected, deadline_s = _size(*robot.camera.size_px), clock.now() + FIRST_FRAME_S
    while (frame := camera.latest()) is None:
        if clock.now() > deadline_s:
            fix = "Check its cable, and camera.source in the robot file."
            return Check("camera", Verdict.FAIL, expected, "no frames", fix)
        clock.sleep_until(clock.now() + TICK_S)
    found = _size(*frame.image.shape[1::-1])
    if found == expected and frame.image.std() < DARKEST_SPREAD:
        return Check("camera", Verdict.WARN, expected, "a blank picture", "Uncover the lens.")
    return judged("camera", found == expected, expected, found, "Correct camera.size_px.")


def _size(width: int, height: int) -> str:
    return f"{width} x {height} frames"
