"""A drawing of the robot that a robot file describes."""

import math
from pathlib import Path

import numpy as np

from config.robot import Robot
from planning.kinematics import Chain
from planning.loads import centres_of_mass
from planning.outline import Outline
from planning.problem import Stance
from reports.figures import drawing
from runtime.unknown_pole import mounted_stride_mm


def draw_robot(robot: Robot, path: Path) -> None:
    """Stretched out with its measurements, and seated on the pole."""
    chain, outline = Chain.of(robot), Outline.of(robot)
    along = np.cumsum([0, 0, *chain.links])
    straight = np.column_stack([along, np.zeros(5), [math.pi, 0, 0, 0, 0]])
    seated = chain.frames(chain.seated(Stance(0.0, mounted_stride_mm(robot) / 1e3)), 0, 0.0)
    with drawing(path, (11, 4.5)) as figure:
        flat, upright = figure.subplots(1, 2, width_ratios=(3, 1))
        for axes, frames, order in ((flat, straight, [0, 1]), (upright, seated, [1, 0])):
            for part, corners in zip(outline.parts, outline.corners(frames), strict=True):
                axes.fill(*corners.T[order] * 1e3, f"C{part.body}", alpha=0.5, edgecolor="black")
            axes.plot(*frames[1:, :2].T[order] * 1e3, "o", color="black", label="joint")
            centres = centres_of_mass(robot, frames).T[order] * 1e3
            axes.plot(*centres, "+", color="darkred", markersize=9, label="centre of mass")
            axes.set(aspect="equal", xlabel="mm")
        for body, (u, _) in zip(robot.bodies, centres_of_mass(robot, straight) * 1e3, strict=True):
            length = f"\n{body.length_mm:g} mm" if body.length_mm else ""
            flat.text(u, 50, f"{body.name}\n{body.mass_kg * 1e3:g} g{length}", ha="center")
        flat.set(ylim=(-100, 130), title=f"{robot.mass_kg:.2f} kg in all")
        flat.legend(loc="lower center", ncols=2)
        upright.axvspan(-17, 0, color="tan", zorder=0)
        upright.set_title("on the pole")
