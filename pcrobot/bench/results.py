"""Print what `servo test` and `setup` found."""

from collections.abc import Mapping

from bringup.servo_test import ServoReport
from bringup.setup import SetupReport
from config.calibration import JointDynamics
from pcrobot.output import results
from reports.tables import titled_table

COLUMNS = {
    "sag_deg_per_nm": ("sag (°/N·m)", 1),
    "play_deg": ("play (°)", 1),
    "lag_ms": ("lag (ms)", 0),
    "friction_nm": ("friction (N·m)", 2),
    "strength": ("strength", 2),
}


def print_setup(report: SetupReport) -> None:
    if report.dynamics:
        print_dynamics(report.dynamics)
    for name, jaw in report.calibration.jaws.items():
        if jaw.squeeze_deg and jaw.squeeze_share:
            results.print(
                f"{name} closes {jaw.squeeze_deg:.1f} degrees past touching, with about "
                f"{jaw.squeeze_share:.0%} of its servo's torque."
            )
    for note in report.notes:
        results.print(note)
    for finding in report.findings:
        results.print(str(finding), style="red")
    if report.findings:
        results.print("Put that right, and run pcrobot setup again to carry on from here.")
    elif "measured" in report.steps.values():
        results.print("The robot is set up. Next run pcrobot check, then mount.", style="green")
    else:
        results.print("The robot was set up already; add --again to measure it afresh.")


def print_dynamics(dynamics: Mapping[str, JointDynamics]) -> None:
    headers = ["joint", *(title for title, _ in COLUMNS.values())]
    rows = [
        [name]
        + [
            f"{getattr(joint, key):.{digits}f} ± {joint.doubt.get(key, 0):.{digits}f}"
            for key, (_, digits) in COLUMNS.items()
        ]
        for name, joint in dynamics.items()
    ]
    results.print(titled_table("Joints, with one standard deviation", headers, rows))


def print_servo_test(report: ServoReport) -> None:
    headers = ("joint", "direction", "gain", "offset (°)", "backlash (°)", "lag (ms)", "top (°/s)")
    rows = [
        (
            name,
            "reversed" if joint.gain < 0 else "normal",
            f"{abs(joint.gain):.3f}",
            f"{joint.offset_deg:+.1f}",
            f"{joint.backlash_deg:.1f}",
            f"{joint.lag_s * 1e3:.0f}",
            f"{joint.top_speed_deg_s:.0f}",
        )
        for name, joint in report.joints.items()
    ]
    results.print(titled_table("Joints, as the IMUs saw them", headers, rows))
    if report.rough:
        results.print("Gains and offsets are rough until you run pcrobot calibrate imu.")
    for finding in report.findings:
        results.print(str(finding), style="red")
    if not report.jaws_checked:
        results.print("The jaws were not checked, as with --yes nobody is asked to watch them.")
    if not report.findings:
        results.print("Nothing wrong was found.", style="green")
