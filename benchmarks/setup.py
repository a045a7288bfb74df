"""How well `pcrobot setup` measures builds drawn from the ordinary ranges.

Usage: python -m benchmarks.setup FOLDER [--builds 100] [--seed 1] [--camera-every 1] [FILE ...]

Build N leaves build-N.toml, the set-up world-N.json and result-N.json in FOLDER, and a build file
does likewise under its own name. One that has a result already is not set up again. With
--camera-every 10, only the files and every tenth build have their camera measured.
"""

import argparse
import json
import math
import time
from pathlib import Path
from typing import Any

import numpy as np

from config.calibration import Calibration
from config.robot import JOINTS, Robot, load_robot
from config.saving import save_text
from runtime.rehearsal import set_up_simulated
from runtime.session import open_session
from simulation.build import TrueBuild, draw_build, load_build, save_build
from simulation.servo_law import servo_laws
from tests.true_joints import true_joint_figures

SAG_WITHIN, LAG_WITHIN_MS, MOST_MINUTES = 0.25, 10.0, 15
JUDGED_DEG = np.linspace(-80, 100, 19)  # what every joint can reach without hitting the robot


def set_up(
    robot: Robot, build: TrueBuild, folder: Path, name: str, seed: int, camera: bool
) -> dict[str, Any]:
    result_path, world = folder / f"result-{name}.json", folder / f"world-{name}.json"
    if result_path.exists():
        return json.loads(result_path.read_text())
    save_build(folder / f"build-{name}.toml", build)
    world.unlink(missing_ok=True)
    started = time.process_time()
    with open_session(robot, sim=True, seed=seed, world=world, build=build) as session:
        report = set_up_simulated(session, camera)
        assert session.simulation
        robot_s, collisions = session.simulation.now(), session.simulation.world.collisions
    result = report.as_json() | {
        "cpu_s": time.process_time() - started,
        "robot_s": robot_s,
        "collisions": collisions,
        "line_errors_deg": line_errors_deg(robot, build, report.calibration),
    }
    save_text(result_path, json.dumps(result))
    print(name, "ok" if report.ok else " ".join(map(str, report.findings)), flush=True)
    return result


def line_errors_deg(robot: Robot, build: TrueBuild, calibration: Calibration) -> list[float]:
    """For each joint, at worst, between an angle and where its pulse leaves the unloaded horn."""
    laws = dict(zip(JOINTS, servo_laws(robot, build), strict=False))
    return [
        max(abs(math.degrees(laws[name].goal(line.pulse_us(deg))) - deg) for deg in JUDGED_DEG)
        for name, line in calibration.joints.items()
    ]


def score(robot: Robot, builds: list[TrueBuild], results: list[dict[str, Any]]) -> None:
    errors: dict[str, list[tuple[float, float]]] = {}
    shares, met = [], 0
    for build, result in zip(builds, results, strict=True):
        good = result["ok"]
        for name, found in result["dynamics"].items():
            true = true_joint_figures(robot, build)[name]
            truths = {
                "sag_deg_per_nm": true.sag_deg_per_nm,
                "lag_ms": true.lag_ms,
                "play_deg": true.lost_motion_deg,
                "strength": true.strength,
                "speed": build.servo.speed[JOINTS.index(name)],
            }
            for key, value in truths.items():
                errors.setdefault(key, []).append((found[key] - value, found["doubt"][key]))
            shares.append(abs(found["sag_deg_per_nm"] / true.sag_deg_per_nm - 1))
            good &= shares[-1] <= SAG_WITHIN and abs(found["lag_ms"] - true.lag_ms) <= LAG_WITHIN_MS
        met += good
    print(f"ok: {sum(result['ok'] for result in results)} of {len(results)}")
    print(f"every sag within 25% and lag within 10 ms: {met} of {len(results)} (target 95%)")
    print(f"sag: {np.sqrt(np.mean(np.square(shares))):.1%} rms, {max(shares):.1%} at worst")
    for key, pairs in errors.items():
        error, doubt = np.transpose(pairs)
        print(
            f"{key}: error {np.sqrt(np.mean(error**2)):.3f} rms, {abs(error).max():.3f} at worst; "
            f"{np.mean(abs(error) < doubt):.0%} within one doubt, "
            f"{np.mean(abs(error) < 2 * doubt):.0%} within two (68% and 95% if they are right)"
        )
    lines = [error for result in results for error in result["line_errors_deg"]]
    print(
        f"a joint's worst unloaded angle: {np.median(lines):.2f} deg median, {max(lines):.2f} most"
    )
    longest = max(result["duration_s"] for result in results) / 60
    print(f"user's time: {longest:.1f} minutes at most (target {MOST_MINUTES})")
    for key in ("robot_s", "cpu_s", "collisions"):
        print(f"{key}: {np.mean([result[key] for result in results]):.1f} on average")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--builds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--camera-every", type=int, default=1)
    given, robot = parser.parse_intermixed_args(), load_robot()
    given.folder.mkdir(parents=True, exist_ok=True)
    builds = {path.stem: load_build(path) for path in given.files}
    seeds = dict.fromkeys(builds, 0)
    for number in range(1, given.builds + 1):
        builds[str(number)] = draw_build(np.random.default_rng([given.seed, number]))
        seeds[str(number)] = number  # which picks its chips
    every = given.camera_every  # 0 for never
    results = [
        set_up(robot, builds[name], given.folder, name, seed, every > 0 and seed % every == 0)
        for name, seed in seeds.items()
    ]
    score(robot, list(builds.values()), results)


if __name__ == "__main__":
    main()
