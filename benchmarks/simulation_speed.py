"""How fast a hobby build simulates, beside another installation of pcrobot.

Usage: python -m benchmarks.simulation_speed OTHER/.venv/bin/pcrobot [--camera] [--rounds N]

Each is set up, mounted and sent up 5 m and back by separate commands, as a user would. The two take
turns, and each figure is the CPU time of the whole command. A computer's speed wanders, so they are
compared round by round.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

BUILD = Path(__file__).parents[1] / "tests/pcrobot/bench/hobby.toml"
SCENARIO = """
pole = { material = "wood", length_mm = 6000, diameter_mm = 25 }
start = { g1_mm = 300, g2_mm = 500 }
goal = { height_mm = 5300 }
obstacle = [
    { bottom_mm = 1000, height_mm = 40, width_mm = 40 },
    { bottom_mm = 1700, height_mm = 60, width_mm = 30 },
]
"""


def children_cpu_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(program, folder, line):
    """The command's result, and its CPU time."""
    private = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_STATE_HOME"), str(folder))
    began_s = children_cpu_s()
    done = subprocess.run(
        [program, *line.split(), "--sim", "--world", "world.json", "--json"],
        cwd=folder,
        env=os.environ | private | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    if not done.stdout:
        sys.exit(f"{program} {line}: {done.stderr}")
    return json.loads(done.stdout), children_cpu_s() - began_s


def rehearse(program, by_camera):
    with tempfile.TemporaryDirectory() as folder:
        stayed = BUILD.read_text().replace("pole_modulus_gpa", "# pole_modulus_gpa")
        Path(folder, BUILD.name).write_text(stayed)
        Path(folder, "pole.toml").write_text(SCENARIO)
        _, setup_s = run(program, folder, "setup --build hobby.toml")
        _, mount_s = run(program, folder, "mount pole.toml")
        line = "climb pole.toml --and-back --pace fast --log flight.mcap"
        climb, climb_s = run(program, folder, line if by_camera else f"{line} --known-map")
    return {
        "outcome": climb["outcome"],
        "setup_cpu_s": round(setup_s, 1),
        "mount_cpu_s": round(mount_s, 1),
        "climb_cpu_s": round(climb_s, 1),
        "simulated_s": round(climb["duration_s"], 1),
        "times_real_time": round(climb["duration_s"] / climb_s, 2),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=Path)
    parser.add_argument("--camera", action="store_true")
    parser.add_argument("--rounds", type=int, default=3, help="the first may have to compile")
    flags = parser.parse_args()
    programs = {"other": flags.other.absolute(), "this": Path(sys.executable).with_name("pcrobot")}
    rounds = {name: [] for name in programs}
    for _ in range(flags.rounds):
        for name, program in programs.items():
            rounds[name].append(rehearse(program, flags.camera))
            print(name, json.dumps(rounds[name][-1]), flush=True)
    speeds = ([each["times_real_time"] for each in rounds[name]] for name in programs)
    ratios = [round(this / other, 2) for other, this in zip(*speeds, strict=True)]
    print(f"This one simulates {median(ratios):.2f} times as fast: the median of {ratios}.")


if __name__ == "__main__":
    main()
