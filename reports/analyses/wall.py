"""The wall climber's result, tables and plot over whole moves."""

import math
from dataclasses import asdict
from pathlib import Path

import numpy as np

from platforms.screws import Array
from platforms.wall.clearance import Boxes
from platforms.wall.gaits import Phase, WallMove
from platforms.wall.robot import WallClimber
from platforms.wall.suction import SealLoad, suction_limits, suction_window
from reports.figures import Axes, drawing, panels
from reports.tables import Description, Result, titled_table

JOINTS = ("1", "2", "3")
COLUMNS = ["t_s", *(f"theta{j}_deg" for j in JOINTS), *(f"torque{j}_nm" for j in JOINTS)]
LABELS = [f"joint {joint}" for joint in JOINTS]
WINDOW_HEADERS = ["seal", "least, N", "binds", "most, N", "window"]


def summarise(robot: WallClimber, moves: list[WallMove]) -> Result:
    return {"columns": COLUMNS, "moves": {move.name: _move(robot, move) for move in moves}}


def windows(robot: WallClimber, loads: list[SealLoad]) -> list[Result]:
    """Each seal's window, with null for a bound that does not exist."""
    entries = []
    for seal in robot.seals:
        window = suction_window(robot, seal.friction, loads)
        bounds = {"least": window.least, "most": window.most, **asdict(window)}
        entries.append(
            {"seal": seal.name, "empty": window.empty, "binding": window.binding}
            | {f"{name}_n": force if force < math.inf else None for name, force in bounds.items()}
        )
    return entries


def _move(robot: WallClimber, move: WallMove) -> Result:
    phases = [
        {
            "name": phase.name,
            "duration_s": float(phase.times[-1]),
            "peak_torques_nm": np.abs(phase.torques).max(axis=0).tolist(),
            "suction": windows(robot, list(phase.seal_loads.values())),
            "rows": np.column_stack([times, np.degrees(phase.angles), phase.torques]).tolist(),
        }
        for times, phase in _timeline(move)
    ]
    duration = sum(float(phase.times[-1]) for phase in move.phases)
    return {"duration_s": duration, "suction": windows(robot, move.seal_loads), "phases": phases}


def _timeline(move: WallMove) -> list[tuple[Array, Phase]]:
    starts = np.cumsum([0, *(phase.times[-1] for phase in move.phases[:-1])])
    return [(start + phase.times, phase) for start, phase in zip(starts, move.phases, strict=True)]


def window_row(window: Result) -> list[str]:
    least, most = window["least_n"], window["most_n"]
    cause = "seal drags" if least is None else "stalls first"
    return [
        window["seal"],
        "none" if least is None else f"{least:.1f}",
        window["binding"] or "nothing",
        "any" if most is None else f"{most:.1f}",
        f"empty: {cause}" if window["empty"] else "open",
    ]


def describe(summary: Result) -> Description:
    moves = summary["moves"].items()
    phases, suctions = [], []
    for name, move in moves:
        for index, phase in enumerate(move["phases"]):
            values = phase["duration_s"], *phase["peak_torques_nm"]
            figures = (f"{value:.2f}" for value in values)
            phases.append(["" if index else name, phase["name"], *figures])
        for index, window in enumerate(move["suction"]):
            suctions.append(["" if index else name, *window_row(window)])
    headers = ["move", "phase", "time, s", *(f"τ{joint}, N·m" for joint in JOINTS)]
    yield titled_table("Phases, with each joint's peak torque", headers, phases)
    yield titled_table("Suction over each whole move", ["move", *WINDOW_HEADERS], suctions)
    yield "Above the most, the belts stall. No safety factor is included."


def draw_robot(axes: Axes, solids: Boxes, outlines: list[Array], colours: list[str]) -> None:
    """Draw each (poses, parts, 4, 2) array of corners, with x up the page."""
    from matplotlib.collections import PolyCollection

    for corners, colour in zip(outlines, colours, strict=True):
        boxes = list(corners.reshape(-1, 4, 2)[..., ::-1])
        axes.add_collection(PolyCollection(boxes, color=colour, alpha=0.3, linewidth=0.6))
    walls = PolyCollection(list(solids.corners()[..., ::-1]), color="0.8", zorder=0, linewidth=0)
    axes.add_collection(walls, autolim=False)
    axes.margins(0.1)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xlabel="out from the wall, m", ylabel="along the wall, m")


def plot(robot: WallClimber, moves: list[WallMove], path: Path) -> None:
    with drawing(path, size=(12, 3.4 * len(moves))) as figure:
        rows = panels(figure, len(moves), 3)
        for move, (scene, torque, suction) in zip(moves, rows, strict=True):
            outlines = [phase.outline.corners() for phase in move.phases]
            strobed = [each[np.linspace(0, len(each) - 1, 7).astype(int)] for each in outlines]
            draw_robot(scene, move.solids, strobed, ["C7", "C0", "C1"][-len(strobed) :])
            scene.set_title(move.name)
            times = np.concatenate([times for times, _ in _timeline(move)])
            torques = np.concatenate([phase.torques for phase in move.phases])
            torque.plot(times, torques, label=LABELS)
            torque.set_title(", ".join(phase.name for phase in move.phases))
            torque.set(xlabel="time, s", ylabel="torque, N·m")
            _draw_suction(suction, robot, move, times)
        torque.legend()
        suction.legend()


def _draw_suction(axes: Axes, robot: WallClimber, move: WallMove, times: Array) -> None:
    for index, seal in enumerate(robot.seals):
        limits = [
            np.array([suction_limits(robot, seal.friction, load) for load in loads])
            for loads in (phase.seal_loads.values() for phase in move.phases)
        ]
        least = np.concatenate([each[..., :3].max(axis=(0, 2), initial=0) for each in limits])
        most = np.concatenate([each[..., 3].min(axis=0) for each in limits])
        axes.plot(times, least, f"C{index}-", label=seal.name)
        axes.plot(times, most, f"C{index}--")
    axes.set(title="least (solid) and most (dashed)", xlabel="time, s", ylabel="suction, N")
    axes.set_ylim(bottom=0)
