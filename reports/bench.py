"""Tables and figures of what was measured on the bench."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from bringup.joint_fit import JointFit
from bringup.joints import ServoReport
from bringup.setup import SetupReport
from config.calibration import JointDynamics
from config.robot import JOINTS
from controller.links.messages import TICK_S
from reports.figures import drawing
from reports.tables import Description, titled_table

CLOSE_UP_TICKS = 75
COLUMNS = {
    "sag_deg_per_nm": ("sag (°/N·m)", 1),
    "play_deg": ("play (°)", 1),
    "lag_ms": ("lag (ms)", 0),
    "friction_nm": ("friction (N·m)", 2),
    "strength": ("strength", 2),
}


def describe_setup(report: SetupReport) -> Description:
    if report.dynamics:
        yield _dynamics_table(report.dynamics)
    for name, jaw in report.calibration.jaws.items():
        if jaw.squeeze_deg and jaw.squeeze_share:
            yield (
                f"{name} closes {jaw.squeeze_deg:.1f} degrees past touching, with about "
                f"{jaw.squeeze_share:.0%} of its servo's torque."
            )
    yield from report.notes
    for finding in report.findings:
        yield Text(str(finding), "red")
    if report.findings:
        yield "Put that right, and run pcrobot setup again to carry on from here."
    elif "measured" in report.steps.values():
        yield Text("The robot is set up. Next run pcrobot check, then mount.", "green")
    else:
        yield "The robot was set up already; add --again to measure it afresh."


def _dynamics_table(dynamics: Mapping[str, JointDynamics]) -> RenderableType:
    headers = ["joint", *(title for title, _ in COLUMNS.values())]
    rows = [[name] for name in dynamics]
    for row, joint in zip(rows, dynamics.values(), strict=True):
        for key, (_, digits) in COLUMNS.items():
            value, doubt = getattr(joint, key), joint.doubt.get(key, 0)
            row.append(f"{value:.{digits}f} ± {doubt:.{digits}f}")
    return titled_table("Joints, with one standard deviation", headers, rows)


def describe_servo_test(report: ServoReport) -> Description:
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
    yield titled_table("Joints, as the IMUs saw them", headers, rows)
    if report.rough:
        yield "Gains and offsets are rough until you run pcrobot calibrate imu."
    for finding in report.findings:
        yield Text(str(finding), "red")
    if not report.jaws_checked:
        yield "The jaws were not checked, as with --yes nobody is asked to watch them."
    if not report.findings:
        yield Text("Nothing wrong was found.", "green")


def plot_fits(fits: Mapping[str, JointFit], path: Path) -> None:
    """Each joint's measured motion, beside where its fitted servo would have it under that load."""
    with drawing(path, (14, 9)) as figure:
        rows = figure.subplots(len(fits), 3, width_ratios=(3, 3, 1.6), sharex="col")
        for (name, fit), (whole, close, sag) in zip(fits.items(), rows, strict=True):
            joint, doubt = fit.dynamics, fit.dynamics.doubt
            times_s = TICK_S * np.arange(len(fit.measured_deg))
            whole.plot(times_s, fit.measured_deg, linewidth=2.5, label="measured")
            whole.plot(times_s, fit.fitted_deg, linewidth=0.9, label="fitted")
            whole.set_ylabel(f"{name} (°)")
            whole.set_title(f"{name}: fitted to {fit.scatter_deg:.2f}° rms", loc="left")

            trailing = fit.commanded_deg - fit.measured_deg
            shown = _liveliest(trailing)
            close_s = TICK_S * np.arange(len(trailing[shown]))
            close.plot(close_s, trailing[shown], ".-", linewidth=2.5)
            close.plot(close_s, (fit.commanded_deg - fit.fitted_deg)[shown], linewidth=0.9)
            close.set_ylabel("behind its command (°)")
            lag = f"lag {joint.lag_ms:.0f} ± {doubt['lag_ms']:.0f} ms"
            strength = f"strength {joint.strength:.2f} ± {doubt['strength']:.2f}"
            close.set_title(f"{lag}, {strength}", loc="left")

            torques, sags = fit.torques_nm, fit.sags_deg
            line = np.linspace(np.nanmin(torques), np.nanmax(torques), 200)
            sag.plot(torques, sags, ".", markersize=1.5)
            sag.plot(line, joint.sag_deg_per_nm * line + joint.play_deg / 2 * np.sign(line))
            sag.set_ylabel("sag (°)")
            softness = f"{joint.sag_deg_per_nm:.1f} ± {doubt['sag_deg_per_nm']:.1f} °/N·m"
            sag.set_title(f"{softness}, play {joint.play_deg:.1f}°", loc="left")
        rows[0, 0].legend(ncols=2, loc="lower right")
        labels = ("swinging from g1, then from g2 (s)", "its hardest kick (s)", "load (N·m)")
        for axes, label in zip(rows[-1], labels, strict=True):
            axes.set_xlabel(label)


def _liveliest(trailing: np.ndarray) -> slice:
    effort = np.convolve(trailing**2, np.hanning(CLOSE_UP_TICKS), "valid")
    return slice(effort.argmax(), effort.argmax() + CLOSE_UP_TICKS)


def plot_servo_test(report: ServoReport, path: Path) -> None:
    with drawing(path, (11, 5.5)) as figure:
        axes = figure.subplots(2, len(JOINTS), sharey="row")
        for name, (rest, step) in zip(JOINTS, axes.T, strict=True):
            rest.set(title=f"{name}: not measured", xlabel="sent (°)")
            step.set(xlabel="time after a step (ms)")
            if joint := report.joints.get(name):
                rest.set_title(f"{name}: gain {joint.gain:.3f}, offset {joint.offset_deg:+.1f}°")
                rest.axline((0, 0), slope=1, color="0.7", linestyle="--", label="ideal")
                rest.plot(joint.commanded_deg, joint.measured_deg, "o-", label="measured")
                rest.legend()
                lag = f"lag {joint.lag_s * 1e3:.0f} ms"
                step.set_title(f"{lag}, top {joint.top_speed_deg_s:.0f}°/s")
                step.plot(joint.step_s * 1e3, joint.step_deg_s, ".-")
        axes[0, 0].set_ylabel("reached, less sag (°)")
        axes[1, 0].set_ylabel("speed (°/s)")
