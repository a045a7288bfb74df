"""Redraw docs/gripper.svg from the default robot. Run: python docs/gripper_picture.py"""

import math
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from robot_picture import GREY, POLE, ROBOT, STYLE, label, span

from config.pole import Section

GRIPPER = ROBOT.gripper
JAW, FRAME = "#9db8d9", "#d0d0d0"
SHOWN = Section.round(33)


def draw_vee(axes, vee, half_width):
    """With the bottom of the V at the origin, and the pole above it."""
    width, depth = vee
    across = [-half_width, -width / 2, 0, width / 2, half_width, half_width, -half_width]
    axes.fill(across, [depth, depth, 0, depth, depth, -8, -8], FRAME, ec="k", lw=0.8)
    span(axes, (-width / 2, -13), (width / 2, -13), (-width / 2, depth), (width / 2, depth))


def draw_pole(axes, section, gap_m):
    radius = section.depth_mm / 2
    axes.add_patch(Circle((0, 1e3 * gap_m + radius), radius, fc=POLE, ec="k", lw=0.8))


def draw_jaws(axes, section):
    back, inward = GRIPPER.face_mm
    root = GRIPPER.spread_mm(section)
    outline = np.array([(root, 0), (root - inward, back), (root + 6, back), (root + 6, 0)])
    for side in (1, -1):
        axes.fill(*(outline * (side, 1)).T, JAW, ec="k", lw=0.8, alpha=0.8)
    draw_vee(axes, GRIPPER.throat_mm, 14)
    draw_pole(axes, section, GRIPPER.seat(section).throat_gap)
    return root


def draw_holding(axes):
    back, inward = GRIPPER.face_mm
    root = draw_jaws(axes, SHOWN)
    span(axes, (root + 12, 0), (root + 12, back), (0, 0), (root - inward, back))
    span(axes, (root - inward, back + 6), (root, back + 6), (root - inward, back), (root, 0))
    how = "how far a face runs back from the bottom of\nthe throat, then how far it comes inward"
    label(axes, (root - 10, back + 17), "face_mm", GRIPPER.face_mm, how)
    how = "the width of the V between the jaws, then its depth"
    label(axes, (0, -21), "throat_mm", GRIPPER.throat_mm, how)
    opened = GRIPPER.lever_mm * math.radians(10)
    span(axes, (-root - 6 - opened, 20), (-root - 6, 20))
    how = f"5.73 times how far one jaw moves\nfor 10° of its servo: {opened:.1f} mm here"
    label(axes, (-40, back + 17), "lever_mm", GRIPPER.lever_mm, how, (-root - 10, 21))
    title = f"1. The jaws on a {SHOWN} pole, seen along it. The robot is below."
    axes.set(xlim=(-72, 68), ylim=(-28, 70), title=title)


def draw_shut(axes):
    draw_jaws(axes, Section.round(GRIPPER.thinnest_mm))
    how = "the thinnest rod that the jaws close on"
    label(axes, (0, 55), "thinnest_mm", GRIPPER.thinnest_mm, how, (0, 8))
    axes.set(xlim=(-45, 45), ylim=(-16, 63), title="2. Fully shut. These jaws pass each other.")


def draw_support(axes):
    draw_vee(axes, GRIPPER.support_mm, 14)
    draw_pole(axes, SHOWN, GRIPPER.seat(SHOWN).support_gap)
    label(axes, (0, -22), "support_mm", GRIPPER.support_mm, "the width of its V, then its depth")
    axes.set(xlim=(-45, 45), ylim=(-30, 38), title="3. The support, lower on the pole.")


def draw():
    figure = Figure(figsize=(11, 5.4), facecolor="white")
    boxes = (0.01, 0.07, 0.62, 0.86), (0.65, 0.5, 0.34, 0.44), (0.65, 0.02, 0.34, 0.4)
    for box, panel in zip(boxes, (draw_holding, draw_shut, draw_support), strict=True):
        axes = figure.add_axes(box, aspect="equal")
        axes.set_axis_off()
        panel(axes)
    figure.text(0.02, 0.03, "All are keys of [gripper]. Measure with any pads fitted.", color=GREY)
    return figure


if __name__ == "__main__":
    with matplotlib.rc_context(STYLE):
        draw().savefig(Path(__file__).with_name("gripper.svg"), metadata={"Date": None})
