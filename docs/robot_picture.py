"""Redraw docs/robot.svg from the default robot. Run: python docs/robot_picture.py

Whether a figure is the paper's or assumed is read from the comments in config/defaults.
"""

import math
import re
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Arc, Circle, Rectangle

from config.parts import JOINTS
from config.robot import DEFAULTS, load_robot
from planning.kinematics import Chain
from planning.loads import centres_of_mass
from planning.outline import Outline
from planning.problem import Stance
from reports.plans.pictures import BODY_COLOURS, POLE

INKS = {"paper": "#00694b", "assumed": "#8a2f00"}
GREY = "#555555"
ROBOT = load_robot()
CHAIN, OUTLINE = Chain.of(ROBOT), Outline.of(ROBOT)
SETTINGS = "\n".join(path.read_text() for path in sorted(DEFAULTS.glob("*.toml")))


def origin(key):
    remark = re.search(rf"^{re.escape(key)} = [^#\n]*# (\w+)", SETTINGS, re.MULTILINE)
    return "paper" if remark and remark[1] == "paper" else "assumed"


def shown(value):
    return f"[{', '.join(map(shown, value))}]" if isinstance(value, tuple) else f"{value:g}"


def label(axes, place, key, value, how="", pointing=None, align="center"):
    """The key as the robot file has it, its default, where that is from, and how to measure it."""
    source = origin(key.removeprefix("gait.").removeprefix("camera.").removeprefix("imu."))
    line = {"arrowstyle": "-", "color": INKS[source], "lw": 0.6, "shrinkB": 0}
    line["relpos"] = {"left": (0, 0.5), "center": (0.5, 0.5), "right": (1, 0.5)}[align]
    axes.annotate(
        f"{key} = {shown(value)} ({source})" + (f"\n{how}" if how else ""),
        pointing if pointing is not None else place,
        place,
        color=INKS[source],
        ha=align,
        va="center",
        arrowprops=line if pointing is not None else None,
    )


def span(axes, start, end, *witnesses):
    axes.annotate("", start, end, arrowprops={"arrowstyle": "<->", "shrinkA": 0, "shrinkB": 0})
    for point, tip in zip(witnesses, (start, end), strict=False):
        axes.plot(*np.transpose([point, tip]), color=GREY, lw=0.5)


def arrow(axes, start, end, name):
    axes.annotate("", end, start, arrowprops={"arrowstyle": "->", "lw": 1.3, "shrinkA": 0})
    axes.text(*end, f" {name}", style="italic", weight="bold", va="bottom")


def draw_bodies(axes, frames, order=(0, 1), bodies=range(5)):
    for part, corners in zip(OUTLINE.parts, OUTLINE.corners(frames) * 1e3, strict=True):
        if part.body in bodies:
            axes.fill(*corners.T[list(order)], BODY_COLOURS[part.body], alpha=0.35, ec="k", lw=0.6)
    joints = [index for index in range(1, 5) if index in bodies] or [0]
    axes.plot(*frames[joints, :2].T[list(order)] * 1e3, "o", color="k", ms=5)


def draw_straight(axes):
    joints = np.cumsum([0, *CHAIN.links]) * 1e3
    frames = np.column_stack([[0, *joints / 1e3], np.zeros(5), [math.pi, 0, 0, 0, 0]])
    draw_bodies(axes, frames)
    reach, centres = ROBOT.gait.reach_mm, centres_of_mass(ROBOT, frames) * 1e3
    axes.plot(*centres.T, "+", color="k", ms=9)
    axes.plot([-reach, joints[-1] + reach], [0, 0], "x", color="k")
    for name, place in zip(JOINTS, joints, strict=True):
        axes.text(place, -25, name, ha="center", weight="bold")
    for start, end in (-reach, 0), (joints[-1], joints[-1] + reach):
        span(axes, (start, 45), (end, 45), (start, 0), (end, 0))
        how = "from the joint's axis to\nthe bottom of the throat"
        label(axes, ((start + end) / 2, 63), "gait.reach_mm", reach, how)
    for number, body in enumerate(ROBOT.bodies[1:4]):
        start, end = joints[number : number + 2]
        span(axes, (start, 45), (end, 45), (start, 0), (end, 0))
        label(axes, ((start + end) / 2, 58), "length_mm", body.length_mm, "axis to axis")
    for body, (place, _), imu in zip(ROBOT.bodies, centres, ROBOT.imu.position_mm, strict=True):
        lines = [f"mass_kg = {body.mass_kg:g}", f"centre_mm = {shown(body.centre_mm)}"]
        lines += [f"inertia_kg_m2 = {body.inertia_kg_m2:g}"]
        if body.length_mm:
            lines += [f"imu: {shown(imu)}", "parts.bar =", shown(body.parts["bar"])]
        lines += ["(all assumed)"]
        axes.text(place, -52, body.name, ha="center", weight="bold", size=11)
        axes.text(
            place, -57, "\n".join(lines), ha="center", va="top", color=INKS["assumed"], size=8
        )
    arrow(axes, (joints[1], 0), (joints[1] + 28, 0), "u")
    arrow(axes, (joints[1], 0), (joints[1], 24), "v")
    axes.set(xlim=(-185, 435), ylim=(-112, 85))
    axes.set_title(
        "1. Straight, with every joint at 0°.   ● joint   × grip point   + centre of mass"
    )


def draw_gripper(axes):
    body, camera = ROBOT.bodies[0], ROBOT.camera
    draw_bodies(axes, np.zeros((5, 3)), bodies=[0])
    arrow(axes, (0, 0), (22, 0), "u")
    arrow(axes, (0, 0), (0, 26), "v")
    for number, (name, rectangle) in enumerate(body.parts.items()):
        middle = np.reshape(rectangle, (2, 2)).mean(axis=1)
        axes.text(
            *middle, name, ha="center", va="center", rotation=90 * (name == "support"), size=7.5
        )
        label(axes, (-25, -68 - 10 * number), f"parts.{name}", rectangle, align="left")
    imu = ROBOT.imu.position_mm[0]
    axes.plot(*imu, "s", color="k", ms=6)
    label(axes, (-25, -50), "imu.position_mm", imu, align="left")
    axes.plot([imu[0], imu[0]], [-45, imu[1]], color=INKS["assumed"], lw=0.6)
    lens, aim = np.array(camera.position_mm), math.radians(camera.aim_deg)
    axes.plot(*lens, "^", color="k", ms=8)
    sight = lens + 55 * np.array([math.cos(aim), math.sin(aim)])
    axes.annotate("", sight, lens, arrowprops={"arrowstyle": "->", "ls": "--"})
    axes.add_patch(Arc(lens, 50, 50, theta2=camera.aim_deg))
    label(axes, (64, 72), "camera.aim_deg", camera.aim_deg, "from u toward v", align="left")
    how = "the centre of its lens"
    label(axes, (-25, 105), "camera.position_mm", camera.position_mm, how, lens, "left")
    rule = "A part is [u_min, u_max, v_min, v_max], from the joint's axis."
    battery = "The battery's size, 132 × 25, is the paper's. g2 has no battery or camera."
    axes.text(-25, -135, f"{rule}\n{battery}")
    axes.set(xlim=(-35, 200), ylim=(-140, 125), title="2. Gripper g1, in its own frame")


def draw_seated(axes):
    gait, stride = ROBOT.gait, 200
    frames = CHAIN.frames(CHAIN.seated(Stance(0.0, stride / 1e3)), 0, 0.0)
    axes.add_patch(Rectangle((-17, -110), 17, 420, color=POLE))
    draw_bodies(axes, frames, (1, 0))
    axes.plot([0, 0], [0, stride], "x", color="k")
    span(axes, (-45, 0), (-45, stride), (0, 0), (0, stride))
    how = "least and most\nbetween grip points"
    label(axes, (-52, 60), "gait.stride_mm", gait.stride_mm, how, align="right")
    axes.plot([0, 200], [stride, stride], color=GREY, lw=0.5)
    axes.add_patch(Arc((0, stride), 370, 370, theta1=-gait.tilt_deg))
    axes.plot(
        *np.transpose([(0, stride), 200 * np.array([1, -math.tan(CHAIN.tilt)]) + (0, stride)]),
        color=GREY,
        lw=0.5,
    )
    how = "hanging on its support: from\nsquare to the pole, joint end down"
    label(axes, (30, 270), "gait.tilt_deg", gait.tilt_deg, how, (185, stride - 12), "left")
    how = "each way from straight, short\nof where two bodies meet"
    joint = frames[1, 1::-1] * 1e3
    label(axes, (20, -105), "gait.joint_limit_deg", gait.joint_limit_deg, how, joint, "left")
    axes.add_patch(Rectangle((0, 85), 70, 35, color="#333333"))
    span(axes, (35, 120), (35, 152))
    how = "your choice: the least gap\nfrom any part to an obstacle"
    label(axes, (-52, 150), "gait.clearance_mm", gait.clearance_mm, how, (35, 136), "right")
    for diameter in gait.jaw_range_mm:
        axes.add_patch(Circle((-190, -25), diameter / 2, fc=POLE, ec="k", alpha=0.6))
    how = "the poles that the jaws hold,\nwhich follows from [gripper]"
    label(axes, (-52, -85), "gait.jaw_range_mm", gait.jaw_range_mm, how, align="right")
    axes.text(30, -62, "g1", weight="bold")
    axes.text(70, 205, "g2", weight="bold")
    axes.set(xlim=(-330, 290), ylim=(-140, 320), title="3. On the pole")


def draw():
    figure = Figure(figsize=(12, 8.8), facecolor="white")
    boxes = (0.01, 0.56, 0.98, 0.41), (0.01, 0.01, 0.4, 0.52), (0.42, 0.01, 0.57, 0.52)
    for box, panel in zip(boxes, (draw_straight, draw_gripper, draw_seated), strict=True):
        axes = figure.add_axes(box, aspect="equal")
        axes.set_axis_off()
        panel(axes)
    return figure


STYLE = {"font.size": 8.5, "svg.fonttype": "none", "svg.hashsalt": "pcrobot"}

if __name__ == "__main__":
    with matplotlib.rc_context(STYLE):
        draw().savefig(Path(__file__).with_name("robot.svg"), metadata={"Date": None})
