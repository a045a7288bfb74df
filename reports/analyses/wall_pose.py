"""The wall climber's kinematics, dynamics and suction at one instant."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from platforms.dynamics import coriolis_matrix, gravity_torques, loads, mass_matrix
from platforms.screws import spatial_jacobian
from platforms.wall.clearance import outline, spare_room
from platforms.wall.gaits import site
from platforms.wall.kinematics import free_seal_pose
from platforms.wall.robot import WallClimber
from platforms.wall.suction import SealLoad
from reports.analyses.wall import JOINTS, LABELS, WINDOW_HEADERS, draw_robot, window_row, windows
from reports.figures import drawing
from reports.tables import Description, Result, titled_table


def summarise(
    robot: WallClimber, angles_deg: ArrayLike, rates: ArrayLike, accelerations: ArrayLike
) -> Result:
    chain, angles = robot.chain, np.radians(angles_deg)
    found = loads(chain, angles, rates, accelerations, robot.gravity)
    load = SealLoad.from_wrench(found.base_wrench)
    room = spare_room(robot, site(robot, "flat").solids, np.eye(4), angles, lifted=0.0)
    values = {
        "free_seal_pose": free_seal_pose(robot, angles),
        "spatial_jacobian": spatial_jacobian(chain.twists, angles),
        "mass_matrix": mass_matrix(chain, angles),
        "coriolis_matrix": coriolis_matrix(chain, angles, rates),
        "gravity_torques_nm": gravity_torques(chain, angles, robot.gravity),
        "torques_nm": found.torques,
        "pull_off_n": load.pull_off,
        "shear_n": load.shear,
        "moment_nm": load.moment,
        "clear": room >= 0,
    }
    summary = {name: np.asarray(value).tolist() for name, value in values.items()}
    return {**summary, "suction": windows(robot, [load])}


def describe(summary: Result) -> Description:
    blocks = {
        "spatial_jacobian": [f"Jacobian {part}{axis}" for part in "vω" for axis in "xyz"],
        "mass_matrix": [f"H row {joint}" for joint in JOINTS],
        "coriolis_matrix": [f"C row {joint}" for joint in JOINTS],
    }
    rows = [row for key, names in blocks.items() for row in zip(names, summary[key], strict=True)]
    rows += [("∂V/∂θ, N·m", summary["gravity_torques_nm"]), ("τ, N·m", summary["torques_nm"])]
    x, y = (row[3] for row in summary["free_seal_pose"][:2])
    title = f"The free seal is at x = {x:z.4f} m, y = {y:z.4f} m"
    cells = [[name, *(f"{value:z.4f}" for value in values)] for name, values in rows]
    yield titled_table(title, ["", *LABELS], cells)
    yield titled_table(
        f"Suction, braked, against pull-off {summary['pull_off_n']:z.4f} N, "
        f"shear {summary['shear_n']:.4f} N and moment {summary['moment_nm']:.4f} N·m",
        WINDOW_HEADERS,
        map(window_row, summary["suction"]),
    )
    if not summary["clear"]:
        yield "This pose comes within the clearance of the wall or of the robot itself."


def plot(robot: WallClimber, angles_deg: ArrayLike, path: Path) -> None:
    with drawing(path, size=(5, 5)) as figure:
        corners = outline(robot, np.eye(4), np.radians(angles_deg)).corners()
        draw_robot(figure.subplots(), site(robot, "flat").solids, [corners], ["C0"])
