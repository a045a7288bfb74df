"""Bring a world file of an earlier format up to the next."""

import math
from typing import Any

from config.parts import GRIPPERS, JOINTS, SERVOS
from config.robot import Robot
from config.scenario import Scenario
from simulation.build import TrueBuild
from simulation.grippers import as_built, jaw_positions, touching_angle
from simulation.true_pole import true_section


def from_format_2(saved: dict[str, Any], robot: Robot) -> dict[str, Any]:
    """Format 2 had hinged jaws that were made for its pole. Today's close on what they held."""
    build, physics = TrueBuild.model_validate(saved["build"]), saved["state"]["physics"]
    pole = Scenario.model_validate(saved["scenario"]).pole if saved["scenario"] else None
    robot, joints = as_built(robot, build.gripper), dict(physics["joints"])
    history, gap = physics["history"], 0.0
    for name, grip in zip(GRIPPERS, history["grips"], strict=True):
        (angle,) = joints[name]["position"]
        if pole and grip["gripping"]:
            section = true_section(pole, build.site, grip["anchor_m"][0])
            angle = touching_angle(robot, name, section)
            gap = robot.gripper.seat(section).throat_gap
        elif name in physics.get("pieces", ()):
            angle = min(angle, touching_angle(robot, name, robot.gripper.offcut))
        joints = {key: joint for key, joint in joints.items() if not key.startswith(name)}
        for key, position in jaw_positions(robot, name, angle).items():
            joints[key] = {"position": [position], "velocity": [0.0]}
    if pole:  # its grippers had no throat, to stand them off the pole
        along, out, aside, *turn = joints["free"]["position"]
        crept = history.get("crept_rad", 0.0)
        place = [along, out + gap * math.cos(crept), aside + gap * math.sin(crept)]
        joints["free"] = joints["free"] | {"position": place + turn}
    state = saved["state"] | {"physics": physics | {"joints": joints}}
    return saved | {"format_version": 3, "state": state}


def from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew only calibrated robots with rigid joints, and stored MuJoCo's own vector."""
    old, on_pole = saved["build"], saved["scenario"] is not None
    servo = {key: old[key] for key in ("horn_offset_deg", "gain", "strength")}
    build = {
        "precalibrated": True,
        "servo": servo | {"play_deg": old["backlash_deg"]},
        "gripper": {"friction_scale": old["friction_scale"]},
        "body": {"mass_scale": old["mass_scale"]},
        "site": {"lean_deg": old["lean_deg"]},
    }
    physics = saved["state"]["physics"]
    time_s, *vector = physics["physics"]
    new_physics = {
        "time_s": time_s,
        "joints": _joints_from_format_1(vector, on_pole),
        "gravity": physics["gravity"],
        "servos": _servos_from_format_1(physics["servos"], old["strength"], on_pole),
        "history": _history_from_format_1(physics["record"]),
        "slick_patches": physics["slick_patches"],
        "slick_next": physics["slick_next"],
    }
    state = saved["state"] | {"physics": new_physics}
    return saved | {"format_version": 2, "build": build, "state": state}


def _joints_from_format_1(vector: list[float], on_pole: bool) -> dict[str, Any]:
    g1, g2 = ([name, f"{name}.geared"] for name in GRIPPERS)
    hinges = [*g1, *JOINTS, *g2]
    sizes = ({"free": (7, 6)} if on_pole else {}) | dict.fromkeys(hinges, (1, 1))
    values = iter(vector)
    joints: dict[str, Any] = {name: {} for name in sizes}
    for column, key in enumerate(("position", "velocity")):
        for name, size in sizes.items():
            joints[name][key] = [next(values, None) for _ in range(size[column])]
    return joints


def _servos_from_format_1(old: dict[str, Any], built: list[float], on_pole: bool) -> dict[str, Any]:
    all_tied = not on_pole and all(old["jammed"][: len(JOINTS)])
    return {
        name: {
            "goal_rad": old["target"][index],
            "silent_s": old["silent_s"][index],
            "health": old["strength"][index] / built[index],
            "jammed": old["jammed"][index] and not (all_tied and name in JOINTS),
            "tied": all_tied and name in JOINTS,
            "heat": old["heat"][index],
            "overheated": old["overheated"][index],
        }
        for index, name in enumerate(SERVOS)
    }


def _history_from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    columns = zip(record["anchors"], record["gripping"], record["slips_m"], strict=True)
    grips = [{"anchor_m": at, "gripping": held, "slip_m": slip} for at, held, slip in columns]
    kept = ("earlier_slip_m", "collisions", "first_collision", "last_contact_s", "fell")
    return {"grips": grips} | {key: record[key] for key in kept}
