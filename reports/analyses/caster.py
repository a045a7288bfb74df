"""The caster model's result, table and plot."""

import math
from pathlib import Path

import numpy as np

from platforms import caster
from platforms.caster import CasterRobot, swivel_angles, swivel_transient
from platforms.dimensions import MM
from reports.figures import drawing, panels
from reports.tables import Description, Result, titled_table

ENDS = ("front", "rear")
ANGLES = ("front_deg", "rear_deg")
Pair = tuple[float, float]


def summarise(robot: CasterRobot, right: float, left: float, start_deg: Pair) -> Result:
    start = np.radians(start_deg)
    transient = swivel_transient(robot, right, left, start)
    settled = np.degrees(transient.settled)
    centred = np.degrees(swivel_angles(robot.centred(), right, left, start))
    settling = [float(time) if time < math.inf else None for time in transient.settling_times()]
    times = np.linspace(0, 1.5 * max(time or 0 for time in settling) or 1, 101)
    turn, outer = caster.tightest_turn(robot), max(abs(right), abs(left))
    return {
        "right_rad_s": right,
        "left_rad_s": left,
        "motion": _motion(right, left),
        "radius_m": caster.turning_radius(robot, right, left),
        **dict(zip(ANGLES, settled.tolist(), strict=True)),
        "centred": dict(zip(ANGLES, centred.tolist(), strict=True)),
        "transient": {
            "front_settles_s": settling[0],
            "rear_settles_s": settling[1],
            "columns": ["t_s", *ANGLES],
            "rows": np.column_stack([times, np.degrees(transient.angles(times))]).tolist(),
        },
        "limit": {
            "swivel_deg": robot.swivel_limit_deg,
            "kept": bool(abs(settled).max() <= robot.swivel_limit_deg + 1e-9),
            "least_radius_m": turn.radius,
            "least_speed_ratio": turn.speed_ratio,
            "inner_wheel_rad_s": [turn.speed_ratio * outer, outer],
        },
    }


def _motion(right: float, left: float) -> str:
    side = "left" if right > left else "right"
    if right == -left:
        return f"spinning {side} on the spot" if right else "at rest"
    travel = "forward" if right + left > 0 else "reversing"
    return f"{travel}, straight" if right == left else f"{travel}, nose turning {side}"


def describe(summary: Result) -> Description:
    radius, limit = summary["radius_m"], summary["limit"]
    settling = [summary["transient"][f"{end}_settles_s"] for end in ENDS]
    speeds = f"Right {summary['right_rad_s']:g} rad/s, left {summary['left_rad_s']:g} rad/s"
    turn = "" if radius is None else f", radius {radius:z.4g} m"
    rows = [
        ["Swivel angle, °", *(f"{summary[key]:z.4f}" for key in ANGLES)],
        ["With centred casters, °", *(f"{a:z.4f}" for a in summary["centred"].values())],
        ["Within 1° after, s", *("balanced" if t is None else f"{t:.3f}" for t in settling)],
    ]
    yield titled_table(f"{speeds}: {summary['motion']}{turn}", ["", *ENDS], rows)
    if None in settling:
        yield "A balanced caster leads its pivot; any disturbance swings it round."
    slowest, outer = limit["inner_wheel_rad_s"]
    yield (
        f"The {limit['swivel_deg']:g}° swivel limit is {'kept' if limit['kept'] else 'exceeded'}. "
        f"It allows forward turns of radius {limit['least_radius_m']:.4g} m or more:\n"
        f"the inner wheel at {limit['least_speed_ratio']:.4g} to 1 times the outer's speed"
        + (f", or {slowest:.4g} to {outer:g} rad/s here." if outer else ".")
    )


def plot(robot: CasterRobot, summary: Result, path: Path) -> None:
    """The paper's Figures 3 and 4, and the transient."""
    with drawing(path, size=(11, 8)) as figure:
        (by_radius, in_time), by_speed = panels(figure, 2, 2)
        # Wheel speeds in proportion to their distances from the centre of the turn.
        radii = np.linspace(0, 12 * robot.pivot_mm, 300)
        speeds = radii + robot.track_mm / 2, radii - robot.track_mm / 2
        front, rear = np.abs(np.degrees(swivel_angles(robot, *speeds))).T
        centred = np.degrees(swivel_angles(robot.centred(), *speeds))[:, 0]
        curves = {"φ1, front": front, "φ2, rear": rear, "φ2 − φ1": rear - front, "centred": centred}
        for label, angles in curves.items():
            by_radius.plot(angles, radii * MM, label=label)
        by_radius.set(title="Figure 3", xlabel="swivel, °", ylabel="turning radius, m")
        by_radius.legend()

        rows = np.array(summary["transient"]["rows"])
        in_time.plot(rows[:, 0], rows[:, 1:], label=ENDS)
        in_time.set(title=f"Transient: {summary['motion']}", xlabel="time, s", ylabel="ψ, °")
        in_time.legend()

        wheel = np.linspace(0, robot.top_speed_rad_s, 101)[1:]
        grid = np.degrees(swivel_angles(robot, *np.meshgrid(wheel, wheel)))
        edge = np.array([0, robot.top_speed_rad_s])
        inner = edge * max(0, summary["limit"]["least_speed_ratio"])
        for axes, end, angles in zip(by_speed, ENDS, np.moveaxis(grid, -1, 0), strict=True):
            bands = axes.contourf(wheel, wheel, angles, levels=16, cmap="coolwarm")
            axes.plot(edge, inner, "k--", inner, edge, "k--")
            axes.set_title(f"Figure 4, {end}; dashes bound the {robot.swivel_limit_deg:g}° limit")
            axes.set(xlim=wheel[[0, -1]], xlabel="right wheel, rad/s")
            axes.set(ylim=wheel[[0, -1]], ylabel="left wheel, rad/s")
            figure.colorbar(bands).ax.set_title("ψ, °")
