"""Test the servos and their wiring, and measure the joints' lines and dynamics with the IMUs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from bringup.bench import Bench
from bringup.chips import require_imus
from bringup.exercise import Figures, Runaway, exercise, explain, joint_figures
from bringup.findings import (
    CALIBRATE,
    Finding,
    Refusal,
    dynamics_findings,
    joint_findings,
    reach_findings,
    wiring_findings,
)
from bringup.hanging import measure_headings
from bringup.jaws import watch_jaw
from bringup.joint_fit import JointFit, Lines, fit_joints, fit_lines
from bringup.reconstruction import reconstruct
from bringup.station import Station
from bringup.swings import Recording, record_swings
from config.calibration import Calibration, ImuCalibration, JointCalibration
from config.errors import HardwareError
from config.robot import BODIES, GRIPPERS, JOINTS, SERVOS, Robot
from planning.motion import Array

REACH_SHARES = (0.85, 0.98)  # of each joint's range: first by a rough line, then by a good one
ROUGH_REACH_ERROR = 0.2
JUDGED_WITHIN_DEG = 60.0
HALF_OPEN_WITHIN_DEG = 6.0
FIGURES = ("gain", "offset_deg", "backlash_deg", "lag_s", "top_speed_deg_s")


def check_wiring(station: Station) -> tuple[Figures, list[Finding]]:
    """Each joint's rough figures, and the wiring mistakes."""
    bench, operator = station.bench, station.operator
    require_imus(bench)
    _clamp(station, "g1")
    measure_headings(bench)  # nothing moves unless it can be measured
    station.warn_of_jump(SERVOS)

    def starting(name: str) -> None:
        operator.show_progress(f"Moving {name}", SERVOS.index(name) / len(SERVOS))

    try:
        traces = exercise(bench, starting)
    except Runaway as runaway:
        (name,) = runaway.args
        problem = f"the servo on {name}'s channel turns over twice as far as it is asked to"
        fix = "replace it if it is a continuous-rotation servo, or else correct its travel_deg"
        return {}, [Finding("servo-runaway", (name,), problem, fix)]
    plugging = explain(traces)
    joints = {}
    for name, joint in sorted(plugging.drives.items(), key=lambda pair: pair[1]):
        if name in JOINTS:
            joints[joint] = joint_figures(bench.robot, traces[name], joint, plugging)
    return joints, wiring_findings(bench.robot, plugging)


def measure_joints(station: Station) -> tuple[dict[str, JointFit], dict[str, ImuCalibration]]:
    """Each joint's fit, and the IMUs' calibrations with their gyros' axes. Saves nothing."""
    bench = station.bench
    if not bench.imus_calibrated:
        raise HardwareError(
            "The IMUs are not calibrated; run pcrobot calibrate imu, or add --by-hand."
        )
    before = bench.calibration
    robot = bench.robot.weighing(before.mass_kg)
    station.set_aside(SERVOS)
    figures, mistakes = check_wiring(station)
    if mistakes:
        raise Refusal(mistakes)
    lines = _rough_lines(bench, figures)
    if mistakes := reach_findings(robot, lines, ROUGH_REACH_ERROR):
        raise Refusal(mistakes)
    first = _swing(station, robot, 0, lines)
    lines = fit_lines(robot, reconstruct(robot, [first])[0])
    _clamp(station, "g2")
    second = _swing(station, robot, 1, lines)
    bench.use(before)
    motions, responses = reconstruct(robot, [first, second])
    imus = {
        name: _with_gyro_axes(before.imus[name], response)
        for name, response in zip(BODIES, responses, strict=True)
    }
    return fit_joints(robot, motions), imus


def save_joints(
    station: Station,
    fits: dict[str, JointFit],
    imus: dict[str, ImuCalibration],
    names: Sequence[str] = JOINTS,
) -> None:
    """Raises Refusal, and saves nothing, if one of these joints is not fit to climb with."""
    robot = station.bench.robot
    lines = {name: fits[name].line for name in names}
    findings = dynamics_findings(robot, {name: fits[name] for name in names})
    if findings := findings or reach_findings(robot, lines):
        raise Refusal(findings)
    dynamics = {name: fits[name].dynamics for name in names}
    station.save(Calibration(joints=lines, dynamics=dynamics, imus=imus))


def without_sag(station: Station, figures: Figures) -> Figures:
    """These rough figures, with the gain, offset and play that swinging from g1 shows.

    One joint bent against gravity cannot tell a soft servo from one that turns too little.
    """
    bench, before = station.bench, station.bench.calibration
    robot = bench.robot.weighing(before.mass_kg)
    lines = _rough_lines(bench, figures)
    if reach_findings(robot, lines, ROUGH_REACH_ERROR):
        return figures
    recording = _swing(station, robot, 0, lines)
    bench.use(before)
    fits = fit_joints(robot, reconstruct(robot, [recording])[0])
    asked = np.linspace(-JUDGED_WITHIN_DEG, JUDGED_WITHIN_DEG, 13)
    refined = {}
    for name, fit in fits.items():
        present = _present_line(bench, name)
        reached = [fit.line.angle_deg(present.pulse_us(angle)) for angle in asked.tolist()]
        gain, offset = np.polyfit(asked, reached, 1).tolist()
        play = fit.dynamics.play_deg
        refined[name] = replace(figures[name], gain=gain, offset_deg=offset, backlash_deg=play)
    return refined


def _clamp(station: Station, gripper: str) -> None:
    which = "g1, the gripper with the battery," if gripper == "g1" else "g2 in its place,"
    station.operator.do(
        f"Clamp {which} by its bar, jaws up and free, so that the rest hangs down with 45 cm "
        "clear below it and on each side. Stand clear: it will swing, at times sharply.",
        lambda hands: hands.hang(gripper),
    )


def _swing(station: Station, robot: Robot, holder: int, lines: Lines) -> Recording:
    bench = station.bench
    bench.use(bench.calibration.updated(Calibration(joints=lines)))

    def advanced(share: float) -> None:
        station.operator.show_progress(f"Swinging from {GRIPPERS[holder]}", share)

    return record_swings(bench, robot, holder, REACH_SHARES[holder], advanced)


def _present_line(bench: Bench, name: str) -> JointCalibration:
    rated = bench.robot.servo.of(name)
    as_rated = JointCalibration(centre_us=rated.centre_us, us_per_deg=rated.us_per_deg)
    return bench.calibration.joints.get(name, as_rated)


def _rough_lines(bench: Bench, figures: Figures) -> Lines:
    """Each joint's present line, corrected by what exercising it showed."""
    lines = {}
    for name, joint in figures.items():
        present = _present_line(bench, name)
        us_per_deg = present.us_per_deg / joint.gain
        centre_us = present.centre_us - us_per_deg * joint.offset_deg
        lines[name] = JointCalibration.model_construct(centre_us=centre_us, us_per_deg=us_per_deg)
    return lines


def _with_gyro_axes(imu: ImuCalibration, response: Array) -> ImuCalibration:
    """`response` is what it reads, as now calibrated, for a unit turn about the joints' axis."""
    reads = np.column_stack([np.eye(3)[:, :2], response])
    axes = np.linalg.solve(reads, imu.gyro_axes)
    return ImuCalibration.model_validate(dict(imu) | {"gyro_axes": axes.tolist()})


@dataclass(frozen=True)
class ServoReport:
    joints: Figures
    findings: list[Finding]
    rough: bool  # measured with uncalibrated IMUs
    jaws_checked: bool

    def as_json(self) -> dict[str, Any]:
        joints = {
            name: {"direction": "reversed" if joint.gain < 0 else "normal"}
            | {key: round(getattr(joint, key), 4) for key in FIGURES}
            for name, joint in self.joints.items()
        }
        return {
            "ok": not self.findings,
            "imus_calibrated": not self.rough,
            "jaws_checked": self.jaws_checked,
            "joints": joints,
            "findings": [asdict(finding) for finding in self.findings],
        }


def examine_servos(station: Station) -> ServoReport:
    joints, findings = check_wiring(station)
    rough = not station.bench.imus_calibrated
    if not (rough or findings):
        joints = without_sag(station, joints)
    if all(finding.kind != "imu-mounting" for finding in findings):
        findings += joint_findings(station.bench.robot, joints, rough, sagging=bool(findings))
    jaws = () if station.operator.absent else GRIPPERS
    for jaw in jaws:
        if finding := watch_jaw(station, jaw) or _half_open(station, jaw, findings):
            findings.append(finding)
    return ServoReport(joints, findings, rough, bool(jaws))


def _half_open(station: Station, jaw: str, findings: list[Finding]) -> Finding | None:
    """A calibrated jaw is not asked about, as one that squeezes hard has its middle further in."""
    if jaw in station.bench.calibration.jaws or any(f.kind == "clock-error" for f in findings):
        return None
    station.bench.watch(0.2)
    if station.operator.sees(
        "Are they about half open now?",
        lambda hands: abs(hands.angle_deg(jaw)) < HALF_OPEN_WITHIN_DEG,
    ):
        return None
    return Finding("horn-offset", (jaw,), f"{jaw} is not half open when sent to 0", CALIBRATE)
