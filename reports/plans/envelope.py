"""The crossable envelope as JSON, a table and a figure."""

from itertools import count
from pathlib import Path

from config.robot import Robot
from planning.problem import Problem, Stance
from platforms.pole.envelope import PAPER_HEIGHT, PAPER_WIDTH, crossable_height
from reports.figures import Axes, drawing
from reports.tables import Description, Result, titled_table

POSTURES = {"upright": ("g1 under the box", "#d55e00"), "inverted": ("g2 under the box", "#0072b2")}


def study(robot: Robot, step_mm: int, plot: Path | None) -> Result:
    if plot is None:
        return measure(robot, step_mm)
    with drawing(plot, (6.4, 4.4)) as figure:
        result = measure(robot, step_mm)
        draw(result, figure.subplots())
    return result | {"plot": str(plot)}


def measure(robot: Robot, step_mm: int) -> Result:
    """Heights by width, from one step wide until neither posture crosses anything."""
    problem = Problem(robot, Stance(0.0, 0.0), 0.0, max(robot.grip_margin_n.values()))
    heights: dict[str, list[int]] = {posture: [] for posture in POSTURES}
    widths = []
    for width in count(step_mm, step_mm):
        widths.append(width)
        for posture, found in heights.items():
            height = crossable_height(problem, width / 1e3, posture == "upright")
            found.append(round(1e3 * height))
        if not any(found[-1] for found in heights.values()):
            break
    return {
        "width_mm": widths,
        "height_mm": heights,
        "paper": {"height_mm": round(PAPER_HEIGHT * 1e3), "width_mm": round(PAPER_WIDTH * 1e3)},
    }


def describe(result: Result) -> Description:
    yield titled_table(
        "The tallest box that can be crossed, in mm",
        ("width", *(f"{posture} ({meaning})" for posture, (meaning, _) in POSTURES.items())),
        zip(result["width_mm"], *result["height_mm"].values(), strict=True),
    )
    paper = result["paper"]
    yield f"The paper's limits: {paper['height_mm']} mm high or {paper['width_mm']} mm wide."


def draw(result: Result, axes: Axes) -> None:
    for posture, (meaning, colour) in POSTURES.items():
        curve = result["width_mm"], result["height_mm"][posture]
        axes.plot(*curve, ".-", color=colour, label=f"{posture}: {meaning}")
        axes.fill_between(*curve, color=colour, alpha=0.1)
    height, width = result["paper"]["height_mm"], result["paper"]["width_mm"]
    limits = f"the paper's limits: {height} mm high or {width} mm wide"
    axes.axhline(height, linestyle="--", color="#333333", label=limits)
    axes.axvline(width, linestyle="--", color="#333333")
    axes.set(xlabel="width out from the pole, mm", ylabel="height along the pole, mm")
    axes.set(title="Boxes that the robot can cross", xlim=(0, None), ylim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
