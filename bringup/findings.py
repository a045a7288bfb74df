"""Name the build mistakes that exercising the servos has shown, each with its fix."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bringup.exercise import Figures, Plugging
from bringup.joint_fit import JointFit, Lines
from config.errors import HardwareError
from config.robot import BODIES, JOINTS, SERVOS, Robot

UNEXPLAINED_MISFIT = 0.5
SLACK_DEG, ROUGH_SLACK_DEG = 4.0, 8.0  # a rough figure includes a soft servo's friction
SLOW_SHARE = 0.3  # of no-load speed; a sound j0, swinging the whole chain, reaches about half
# An uncalibrated IMU can be 4 degrees and 6% out, so each joint, between two, twice that.
OFFSET_DEG, ROUGH_OFFSET_DEG = 3.0, 12.0
GAIN_ERROR, ROUGH_GAIN_ERROR = 0.03, 0.2
# Beyond these a robot is not calibrated at all, so that it cannot be mounted.
LEAST_STRENGTH, LEAST_SPEED = 0.6, 0.4
MOST_SAG_DEG, MOST_LAG_MS = 25.0, 150.0  # the sag is at the robot file's stall torque
WORST_SCATTER_DEG = 1.5
LEAST_REACH = 0.8  # of the joint limit
SHORT_TRAVEL_GAIN = 0.85
PLAUSIBLE_WEIGHT = (0.7, 1.4)  # times the robot file's
CALIBRATE = "run pcrobot calibrate servos"


@dataclass(frozen=True)
class Finding:
    kind: str
    parts: tuple[str, ...]
    problem: str
    fix: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.problem}; {self.fix}."


class Refusal(HardwareError):
    """A procedure cannot go on until these are put right."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__("\n".join(map(str, findings)))
        self.findings = list(findings)


def findings_of(error: HardwareError) -> list[Finding]:
    if isinstance(error, Refusal):
        return error.findings
    problem, _, fix = str(error).rstrip(".").partition("; ")
    return [Finding("hardware", (), problem, fix or "run pcrobot doctor")]


def weight_findings(robot: Robot, mass_kg: float) -> list[Finding]:
    low, high = PLAUSIBLE_WEIGHT
    if low <= mass_kg / robot.mass_kg <= high:
        return []
    problem = f"it weighs {mass_kg:.3g} kg, but the robot file says {robot.mass_kg:.3g} kg"
    fix = (
        "check which unit the scale shows, and if that weight is right, weigh each body and give "
        "the masses to pcrobot init"
    )
    return [Finding("weight", (), problem, fix)]


def reach_findings(robot: Robot, lines: Lines, doubt: float = 0.0) -> list[Finding]:
    """Joints whose servos run out of travel far too soon. `doubt` is a share of that travel."""
    findings = []
    for name, line in lines.items():
        rated = robot.servo.of(name)
        reach = rated.reach_deg(line)
        if reach * (1 + doubt) >= LEAST_REACH * robot.gait.joint_limit_deg:
            continue
        gain = rated.us_per_deg / abs(line.us_per_deg)
        if gain < SHORT_TRAVEL_GAIN:
            travel = gain * rated.travel_deg
            problem = f"{name}'s servo turns about {travel:.0f} degrees, not {rated.travel_deg:g}"
            fix = f"fit one that does, or set servo.{name}.travel_deg and run pcrobot check"
            findings.append(Finding("servo-gain", (name,), problem, fix))
        else:
            offset = line.angle_deg(rated.centre_us)
            problem = f"{name}'s horn is {offset:+.0f} degrees off, so it reaches only {reach:.0f}"
            fix = "refit the horn after pcrobot servo center"
            findings.append(Finding("horn-offset", (name,), problem, fix))
    return findings


def dynamics_findings(robot: Robot, fits: Mapping[str, JointFit]) -> list[Finding]:
    """The first thing, for each joint, that makes it unfit to climb with."""
    findings = []
    for name, fit in fits.items():
        joint, rated = fit.dynamics, robot.servo.of(name)
        replace = "check the servo power, and that the servo is the model that the robot file says"
        if joint.play_deg > SLACK_DEG:
            kind, problem = "backlash", f"has {joint.play_deg:.1f} degrees of play"
            fix = "tighten its horn, or replace the servo"
        elif fit.scatter_deg > WORST_SCATTER_DEG:
            kind, problem = "joint-erratic", f"strays {fit.scatter_deg:.1f} degrees from any servo"
            fix = "check that its horn, its IMUs and the vice are tight, and that it turns freely"
        elif joint.strength + joint.doubt["strength"] < LEAST_STRENGTH:
            kind, problem = "servo-weak", f"has {joint.strength:.0%} of its rated torque"
            fix = replace
        elif joint.speed < LEAST_SPEED:
            kind, problem, fix = "servo-weak", f"has {joint.speed:.0%} of its rated speed", replace
        elif joint.sag_deg_per_nm * rated.stall_torque_nm > MOST_SAG_DEG:
            kind, problem = "joint-soft", f"sags {joint.sag_deg_per_nm:.0f} degrees for each N·m"
            fix = "stiffen its bracket, or fit a digital servo"
        elif joint.lag_ms > MOST_LAG_MS:
            kind, problem, fix = "servo-slow", f"starts {joint.lag_ms:.0f} ms late", replace
        else:
            continue
        findings.append(Finding(kind, (name,), f"{name} {problem}", fix))
    return findings


def wiring_findings(robot: Robot, plugging: Plugging) -> list[Finding]:
    """The mistakes that no calibration can make up for."""
    if plugging.misfit > UNEXPLAINED_MISFIT:
        problem = "the IMUs do not turn as they would on any order of the plugs"
        fix = "clamp g1 firmly, and fix each IMU with x along its body and z along the joints"
        return [Finding("imu-mounting", BODIES, problem, fix)]
    findings = []
    channels = dict(zip(SERVOS, robot.servo.channels, strict=True))
    if crossed := {name: joint for name, joint in plugging.drives.items() if name != joint}:
        problem = ", and ".join(f"{name}'s channel turns {j}" for name, j in crossed.items())
        fix = "plug " + " and ".join(f"{j} into channel {channels[j]}" for j in crossed.values())
        parts = tuple(sorted({*crossed, *crossed.values()}))
        findings.append(Finding("servo-swapped", parts, problem, fix))
    for joint in JOINTS:
        if joint not in plugging.drives.values():
            fix = f"check its plug on channel {channels[joint]}, and the servo power on V+"
            findings.append(Finding("servo-dead", (joint,), f"{joint} does not move", fix))
    if moved := [body for body, slot in enumerate(plugging.imu_slots) if body != slot]:
        parts = tuple(BODIES[body] for body in moved)
        problem = f"the IMUs on {' and '.join(parts)} are on each other's mux channels"
        plugs = [f"{BODIES[body]} into channel {robot.imu.mux_channels[body]}" for body in moved]
        fix = f"plug {' and '.join(plugs)}, then run pcrobot calibrate imu"
        findings.append(Finding("imu-swapped", parts, problem, fix))
    return findings


def joint_findings(
    robot: Robot, joints: Figures, rough: bool, sagging: bool = False
) -> Iterator[Finding]:
    """`rough` is for figures from uncalibrated IMUs, and `sagging` for those with sag in them."""
    offset_limit = ROUGH_OFFSET_DEG if rough else OFFSET_DEG
    gain_limit = ROUGH_GAIN_ERROR if rough or sagging else GAIN_ERROR
    slack_limit = ROUGH_SLACK_DEG if rough or sagging else SLACK_DEG
    if wrong_clock := _clock_finding(robot, joints):
        yield wrong_clock
    for name, joint in joints.items():
        if joint.gain < 0:
            yield Finding("servo-reversed", (name,), f"{name} turns the wrong way", CALIBRATE)
        if not wrong_clock and abs(joint.offset_deg) > offset_limit:
            problem = f"{name} is at {joint.offset_deg:+.1f} degrees when sent to 0"
            fix = f"refit its horn after pcrobot servo center, or {CALIBRATE}"
            yield Finding("horn-offset", (name,), problem, fix)
        if not wrong_clock and abs(abs(joint.gain) - 1) > gain_limit:
            problem = f"{name} turns {abs(joint.gain):.0%} of what it is asked to"
            yield Finding("servo-gain", (name,), problem, CALIBRATE)
        if joint.backlash_deg > slack_limit:
            problem = f"{name} has {joint.backlash_deg:.1f} degrees of play"
            yield Finding("backlash", (name,), problem, "tighten its horn, or replace the servo")
        if joint.top_speed_deg_s < SLOW_SHARE * robot.servo.of(name).no_load_speed_deg_s:
            problem = f"{name} reaches only {joint.top_speed_deg_s:.0f} deg/s"
            yield Finding("servo-weak", (name,), problem, "charge the battery, or free the joint")


def _clock_finding(robot: Robot, joints: Figures) -> Finding | None:
    """A wrong clock stretches every pulse alike, which puts every joint off centre alike."""
    servos, figures = map(robot.servo.of, joints), joints.values()
    centres_deg = [servo.centre_us / servo.us_per_deg for servo in servos]
    offsets_deg = [joint.offset_deg * np.sign(joint.gain) for joint in figures]
    stretches = np.divide(offsets_deg, centres_deg)
    excess = sum(abs(joint.gain) - 1 for joint in figures) / len(JOINTS)
    alike = len(joints) == len(JOINTS) and all(stretches * np.sign(excess) > 0)
    if not alike or min(abs(stretches.mean()), abs(excess)) < GAIN_ERROR:
        return None
    way = "long" if excess > 0 else "short"
    problem = f"every pulse seems {abs(stretches.mean()):.0%} too {way}"
    return Finding("clock-error", (), problem, "run pcrobot calibrate clock")
