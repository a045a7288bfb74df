"""Draw the robot, or a plan: as a strobe picture with a panel for each move, or an animation."""

import math
from pathlib import Path

import numpy as np

from config.robot import GRIPPERS, Robot
from config.saving import Kind, replacing
from planning.kinematics import Chain
from planning.loads import centres_of_mass
from planning.motion import Array, Move, Plan
from planning.outline import Outline
from planning.problem import Problem, Stance
from reports.figures import Axes, drawing
from runtime.unknown_pole import mounted_stride_mm

BODY_COLOURS = ("#d55e00", "#7f8c99", "#4d5a66", "#7f8c99", "#0072b2")
POLE, OBSTACLE, GOAL = "#c9b08a", "#333333", "#009e73"
FLASHES, MOST_PANELS, COLUMNS = 7, 18, 6
FLASH_OPACITIES = (0.4, *[0.18] * (FLASHES - 2), 1.0)
FRAME_S, MOST_FRAMES, FRAME_PIXELS = 0.05, 300, (420, 560)


def draw(problem: Problem, plan: Plan, path: Path) -> None:
    painter = _animate if path.suffix.lower() == ".gif" else _strobe
    painter(problem, plan, path)


def _strobe(problem: Problem, plan: Plan, path: Path) -> None:
    numbered = list(enumerate(plan.moves, 1))
    shown = sorted(sorted(numbered, key=lambda one: one[1].clearance)[:MOST_PANELS])
    columns = min(COLUMNS, max(1, len(shown)))
    rows = max(1, math.ceil(len(shown) / columns))
    with drawing(path, (max(4.5, 2.6 * columns + 0.4), 3.6 * rows + 0.5)) as figure:
        panels = figure.subplots(rows, columns, squeeze=False).ravel()
        for axes, (number, move) in zip(panels, shown, strict=False):
            _strobe_move(axes, problem, move)
            title = f"{number}: {GRIPPERS[move.gripper]} to {move.target * 1e3:.0f} mm"
            axes.set_title(f"{title}\n{move.start:.1f} to {move.end:.1f} s")
        for axes in panels[max(1, len(shown)) :]:
            axes.set_axis_off()
        if not shown:
            _backdrop(panels[0], problem, plan.start.lower, (0.0,))
            _robot(panels[0], problem, _pose_at(problem, plan, 0.0), 1.0)
        some = f", the {len(shown)} tightest shown" if len(shown) < len(numbered) else ""
        figure.suptitle(f"{len(numbered)} moves in {plan.duration:.1f} s{some}; g1 orange, g2 blue")
        figure.supxlabel("out from the pole, mm", fontsize=9)
        figure.supylabel("up the pole, mm", fontsize=9)


def _strobe_move(axes: Axes, problem: Problem, move: Move) -> None:
    swing, lift_off = move.swing, move.phase("curl").start
    _backdrop(axes, problem, swing.holder_at, (lift_off, lift_off + swing.duration))
    angles = swing.at(np.linspace(0, swing.duration, 15 * (FLASHES - 1) + 1))[0]
    held = swing.holder, swing.holder_at
    trace = Chain.of(problem.robot).free_grip(angles, *held) * 1e3
    axes.plot(trace[:, 1], trace[:, 0], color=BODY_COLOURS[4 * move.gripper], linewidth=0.8)
    poses = _corners(problem, angles[::15], *held)
    for pose, opacity in zip(poses, FLASH_OPACITIES, strict=True):
        _robot(axes, problem, pose, opacity)


def _backdrop(axes: Axes, problem: Problem, centre: float, times: tuple[float, ...]) -> None:
    """The pole and the goal, and each obstacle faint at the first time and solid at the last."""
    below, above, out = (1e3 * extent for extent in _view(problem))
    axes.axvspan(-problem.pole_depth * 1e3, 0, color=POLE, linewidth=0)
    axes.axhline(problem.goal * 1e3, color=GOAL, linestyle="--", linewidth=0.8)
    for time in times:
        for outline in _obstacles(problem, time):
            opacity = 1.0 if time == times[-1] else 0.25
            axes.fill(*outline.T[::-1] * 1e3, color=OBSTACLE, alpha=opacity, linewidth=0)
    axes.set(xlim=(-50, out), ylim=(centre * 1e3 - below, centre * 1e3 + above), aspect="equal")


def _robot(axes: Axes, problem: Problem, corners: Array, opacity: float) -> None:
    from matplotlib.collections import PolyCollection

    colours = [BODY_COLOURS[part.body] for part in Outline.of(problem.robot).parts]
    shapes = list(corners[..., ::-1] * 1e3)
    parts = PolyCollection(shapes, facecolors=colours, edgecolors="white", lw=0.3, alpha=opacity)
    axes.add_collection(parts)


def _animate(problem: Problem, plan: Plan, path: Path) -> None:
    """In real time, or sped up if that takes too many frames."""
    from PIL import Image, ImageDraw

    count = min(MOST_FRAMES, math.ceil(plan.duration / FRAME_S)) + 1
    below, above, _ = _view(problem)
    width, height = FRAME_PIXELS
    scale = height / (1.2 * (below + above))
    grips = [(move.start + move.end) / 2 for move in plan.moves] or [0.0]
    holders = [move.swing.holder_at for move in plan.moves] or [plan.start.g1]
    colours = [BODY_COLOURS[part.body] for part in Outline.of(problem.robot).parts]
    frames = []
    for time in np.linspace(0, plan.duration, count):
        centre = float(np.interp(time, grips, holders))
        low, high, back = problem.lowest, problem.highest, -problem.pole_depth
        pole = np.array([(low, 0.0), (high, 0.0), (high, back), (low, back)])
        goal = problem.goal + np.array([0, 0, 1, 1]) / scale, (back, 1.0, 1.0, back)
        shapes = [(pole, POLE), (np.transpose(goal), GOAL)]
        shapes += [(outline, OBSTACLE) for outline in _obstacles(problem, time)]
        shapes += zip(_pose_at(problem, plan, time), colours, strict=True)
        frame = Image.new("P", (width, height), "white")
        pen = ImageDraw.Draw(frame)
        for points, colour in shapes:
            pixels = (points[:, ::-1] - (0.0, centre)) * (scale, -scale) + (50, height / 2)
            pen.polygon(pixels.ravel().tolist(), fill=colour)
        pen.text((width - 110, 8), f"{time:.1f} s, {centre * 1e3:.0f} mm", fill="black")
        frames.append(frame)
    with replacing(path, Kind.PICTURE) as draft:
        frames[0].save(
            draft, "GIF", save_all=True, append_images=frames[1:], duration=FRAME_S * 1e3, loop=0
        )


def _pose_at(problem: Problem, plan: Plan, time: float) -> Array:
    begun = [move for move in plan.moves if move.start <= time]
    if not begun:
        return _corners(problem, plan.start_angles, 0, plan.start.g1)
    swing = begun[-1].swing
    angles = swing.at(time - begun[-1].phase("curl").start)[0]
    return _corners(problem, angles, swing.holder, swing.holder_at)


def _corners(problem: Problem, angles: Array | tuple[float, ...], holder: int, at: float) -> Array:
    frames = Chain.of(problem.robot).frames(angles, holder, at)
    return Outline.of(problem.robot).corners(frames)


def _obstacles(problem: Problem, time: float) -> list[Array]:
    return [np.add(one.outline, (one.speed * time, 0.0)) for one in problem.obstacles]


def _view(problem: Problem) -> tuple[float, float, float]:
    """How far below, above and out from the holder's grip a swing usually reaches."""
    chain = Chain.of(problem.robot)
    span = sum(chain.links) + chain.reach
    return span, 0.9 * span, 1.4 * span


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
