"""Figures of what was measured on the bench."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from bringup.joint_fit import JointFit
from bringup.servo_test import ServoReport
from config.robot import JOINTS
from controller.links.messages import TICK_S
from reports.figures import drawing

CLOSE_UP_TICKS = 75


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
            close.set_title(
                f"lag {joint.lag_ms:.0f} ± {doubt['lag_ms']:.0f} ms, "
                f"strength {joint.strength:.2f} ± {doubt['strength']:.2f}",
                loc="left",
            )

            torques, sags = fit.torques_nm, fit.sags_deg
            line = np.linspace(np.nanmin(torques), np.nanmax(torques), 200)
            sag.plot(torques, sags, ".", markersize=1.5)
            sag.plot(line, joint.sag_deg_per_nm * line + joint.play_deg / 2 * np.sign(line))
            sag.set_ylabel("sag (°)")
            sag.set_title(
                f"{joint.sag_deg_per_nm:.1f} ± {doubt['sag_deg_per_nm']:.1f} °/N·m, "
                f"play {joint.play_deg:.1f}°",
                loc="left",
            )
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
                step.set_title(
                    f"lag {joint.lag_s * 1e3:.0f} ms, top {joint.top_speed_deg_s:.0f}°/s"
                )
                step.plot(joint.step_s * 1e3, joint.step_deg_s, ".-")
        axes[0, 0].set_ylabel("reached, less sag (°)")
        axes[1, 0].set_ylabel("speed (°/s)")
