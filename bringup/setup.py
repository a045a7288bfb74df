"""The whole set-up, from a wired robot to a calibrated one.

Each step saves what it measured, and is passed over once that is in the calibration. So the
calibration itself is all that resuming needs.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from bringup.by_eye import calibrate_joints_by_eye
from bringup.camera import calibrate_camera
from bringup.chips import calibrate_clock, calibrate_imus
from bringup.findings import Finding, Refusal, findings_of, weight_findings
from bringup.jaws import calibrate_jaws
from bringup.joint_fit import JointFit, Lines
from bringup.joints import check_wiring, measure_joints, save_joints
from bringup.station import Station
from config.calibration import Calibration, JointDynamics
from config.errors import HardwareError, InputError
from config.origins import jaw_misfit
from config.robot import BODIES, GRIPPERS, JOINTS, Robot
from controller.links.messages import Order

MEASURED = ("clock_hz", "imus", "mass_kg", "joints", "dynamics", "jaws", "camera")
COOLING_S = 600.0


@dataclass
class SetupReport:
    calibration: Calibration
    duration_s: float = 0.0
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    steps: dict[str, str] = field(default_factory=dict)  # measured, kept, skipped or failed
    fits: dict[str, JointFit] = field(default_factory=dict)  # if the joints were swung this time
    saved_to: str = ""

    @property
    def ok(self) -> bool:
        return not self.findings

    @property
    def dynamics(self) -> dict[str, JointDynamics]:
        """Also of joints that were measured and then refused."""
        return self.calibration.dynamics | {name: fit.dynamics for name, fit in self.fits.items()}

    def as_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "findings": [asdict(finding) for finding in self.findings],
            "duration_s": round(self.duration_s, 1),
            "dynamics": {name: joint.model_dump() for name, joint in self.dynamics.items()},
            "mass_kg": self.calibration.mass_kg,
            "jaws": {name: jaw.model_dump() for name, jaw in self.calibration.jaws.items()},
            "camera": self.calibration.camera and self.calibration.camera.model_dump(),
            "steps": self.steps,
            "notes": self.notes,
            "saved_to": self.saved_to,
        }


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    is_done: Callable[[Calibration], bool]
    run: Callable[[Station, SetupReport], None]
    by_hand_s: float  # allowed for a person's part in it, which a simulated user does at once


def run_setup(station: Station, again: bool = False, offcut_is_named: bool = False) -> SetupReport:
    """Stops at the first step that finds something wrong. The bench must be off the pole."""
    bench, robot = station.bench, station.bench.robot
    if again:
        station.forget(*MEASURED)
    if offcut_is_named and jaw_misfit(robot, robot.gripper.offcut, bench.calibration):
        station.forget("jaws")
    report = SetupReport(bench.calibration, saved_to=str(station.store.path))
    began_s = bench.now()
    for number, step in enumerate(STEPS, 1):
        if step.is_done(bench.calibration):
            report.steps[step.name] = "kept"
            continue
        bar = ("#" * (number - 1)).ljust(len(STEPS), "-")
        station.operator.tell(f"\n[{bar}] Step {number} of {len(STEPS)}: {step.title}")
        if station.operator.hands:
            report.duration_s += step.by_hand_s
        try:
            bench.order(Order.BENCH)
            step.run(station, report)
        except HardwareError as error:
            report.findings, report.steps[step.name] = findings_of(error), "failed"
            break
        report.steps[step.name] = "measured" if step.is_done(bench.calibration) else "skipped"
        report.calibration = bench.calibration
    if any(finding.kind == "imu-swapped" for finding in report.findings):
        station.forget("imus")  # they are filed by channel, and the plugs are about to move
        report.calibration = report.calibration.without("imus")
    if report.ok and any(bench.status.counts):
        _finish(station)
    report.duration_s += bench.now() - began_s
    report.notes += _travel_notes(bench.robot, report.calibration.joints)
    return report


def calibrate_servos(station: Station, names: Sequence[str], by_hand: bool) -> Calibration:
    """The steps for these servos alone. Gives what it saved."""
    joints = [name for name in JOINTS if name in names]
    jaws = [name for name in GRIPPERS if name in names]
    if (jaws or by_hand) and station.operator.absent:
        raise InputError(
            "The jaws and --by-hand need a person's eyes; leave out --yes, or calibrate only "
            "the joints with pcrobot calibrate servos j0 j1 j2 j3."
        )
    if joints and by_hand:
        calibrate_joints_by_eye(station, joints)
    elif joints:
        save_joints(station, *measure_joints(station), joints)
    lines = {name: station.bench.calibration.joints[name] for name in joints}
    for note in _travel_notes(station.bench.robot, lines):
        station.operator.tell(note)
    if jaws:
        calibrate_jaws(station, jaws)
    now = station.bench.calibration
    return Calibration(
        joints=lines,
        dynamics={} if by_hand else {name: now.dynamics[name] for name in joints},
        jaws={name: now.jaws[name] for name in jaws},
    )


def _travel_notes(robot: Robot, lines: Lines) -> list[str]:
    notes = []
    for name, line in lines.items():
        reach = robot.servo.of(name).reach_deg(line)
        if reach < robot.gait.joint_limit_deg:
            notes.append(
                f"{name}'s servo runs out of travel at {reach:.0f} degrees, so climbs will keep "
                "within that. Refit its horn after pcrobot servo center to get the rest back."
            )
    return notes


def _time_the_clock(station: Station, report: SetupReport) -> None:
    if calibrate_clock(station) is None:
        report.notes.append(
            "The PCA9685's clock was not measured, as no pulses came back on the loop-back wire. "
            "The joints' calibration makes up for it."
        )


def _pose_the_imus(station: Station, report: SetupReport) -> None:
    try:
        calibrate_imus(station)
    except Refusal as refusal:
        if refusal.findings[0].kind != "imu-mounting":
            raise
        # An IMU on another's channel looks just like one that is glued on askew.
        station.operator.tell(f"{refusal}\nUntie the robot, so that it can check its plugs.")
        station.bench.order(Order.BENCH)
        _, mistakes = check_wiring(station)
        swaps = [mistake for mistake in mistakes if mistake.kind == "imu-swapped"]
        raise Refusal(swaps or refusal.findings) from None


def _weigh(station: Station, report: SetupReport) -> None:
    mass_kg = station.operator.reads(
        "Weigh the robot as it will climb, with its battery and camera. What does the scale show?",
        lambda hands: hands.weigh_kg(),
        "kg",
    )
    if findings := weight_findings(station.bench.robot, mass_kg):
        raise Refusal(findings)
    station.forget("dynamics")  # they were worked out from another weight
    station.save(Calibration(mass_kg=mass_kg))


def _swing_the_joints(station: Station, report: SetupReport) -> None:
    report.fits, imus = measure_joints(station)
    save_joints(station, report.fits, imus)


def _aim_the_camera(station: Station, report: SetupReport) -> None:
    if note := calibrate_camera(station):
        report.notes.append(note)


def _squeeze_the_jaws(station: Station, report: SetupReport) -> None:
    calibrate_jaws(station, GRIPPERS)


def _finish(station: Station) -> None:
    operator = station.operator
    operator.do("Support the robot, and take it out of the vice: its servos may go limp.")
    station.bench.order(Order.RELEASE)
    station.bench.watch(0.2)
    operator.tell(f"Let the jaws' servos cool for {COOLING_S / 60:.0f} minutes before a climb.")
    if operator.hands:
        operator.hands.hang()
        operator.hands.world.cool(COOLING_S)


def _joints_are_measured(calibration: Calibration) -> bool:
    """Posing the IMUs again redefines straight, and shows in their gyros' axes being reset."""
    swung = all(imu.gyro_axes[2] != (0, 0, 1) for imu in calibration.imus.values())
    return swung and all(n in calibration.joints and n in calibration.dynamics for n in JOINTS)


def _jaws_are_tried(calibration: Calibration) -> bool:
    tried = [jaw for jaw in calibration.jaws.values() if jaw.squeeze_deg and jaw.pole_mm]
    return len(tried) == len(GRIPPERS)


STEPS = (
    Step("clock", "The servo driver's clock", lambda c: bool(c.clock_hz), _time_the_clock, 0),
    # Tying it straight 90 s, each of six poses 15 s, and untying it 30 s.
    Step("imu", "The IMUs", lambda c: len(c.imus) == len(BODIES), _pose_the_imus, 210),
    Step("weight", "The weight", lambda c: bool(c.mass_kg), _weigh, 30),
    # Clamping it twice, at 60 s each.
    Step("joints", "The wiring and the joints", _joints_are_measured, _swing_the_joints, 120),
    # Putting things in its view.
    Step("camera", "The camera", lambda c: bool(c.camera and c.camera.mount), _aim_the_camera, 30),
    # For each jaw, watching and steering it 45 s and tugging 15 s; then putting it away 30 s.
    Step("jaws", "The jaws", _jaws_are_tried, _squeeze_the_jaws, 150),
)
