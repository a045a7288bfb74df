"""48 whole jobs: a hobby build is set up, checked, mounted, and sent up an ordinary pole and back.

    python -m benchmarks.missions FOLDER [--by-map] [--only NUMBER ...]

missions.json has the builds and the poles. Five kinds in eight go by camera, unless --by-map is
given. A job is done if, by the physics, the robot passed the goal, came back and hit nothing. It
can be stopped and run again, and takes about half an hour of one core.
"""

import argparse
import json
import shutil
import statistics
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import tomli_w

from benchmarks.ledger import Ledger
from benchmarks.simulation_speed import run

JOBS = json.loads(Path(__file__).with_suffix(".json").read_text())
PROGRAM = Path(sys.executable).with_name("pcrobot")
HOME_MM = 550  # the lower gripper starts at 300 mm, and ends within a stride of there


def pcrobot(folder, line):
    return run(PROGRAM, folder, f"{line} --robot robot.toml")[0]


def set_up(folder, name):
    home, given = folder / name, JOBS["builds"][name]
    if not (home / "ready").exists():
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        for kind in ("robot", "build"):
            (home / f"{kind}.toml").write_text(tomli_w.dumps(given[kind]))
        pcrobot(home, f"setup --build build.toml --seed {given['seed']}")
        (home / "ready").touch()
    return home


def fly(folder, job, by_camera):
    home = folder / "flying"
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(set_up(folder, job["build"]), home)
    (home / "pole.toml").write_text(tomli_w.dumps(job["scenario"]))
    trip = f"pole.toml --and-back --pace {job['pace']}"
    verdict = pcrobot(home, f"check {trip}")["verdict"]
    pcrobot(home, "mount pole.toml")
    climb = pcrobot(home, f"climb {trip} --log flight.mcap{'' if by_camera else ' --known-map'}")
    ending = ending_of(climb, job["scenario"]["goal"]["height_mm"])
    return {"verdict": verdict, "ending": ending, "duration_s": climb.get("duration_s")}


def ending_of(climb, goal_mm):
    if not (truth := climb.get("truth")) or climb["duration_s"] <= 2:
        return "refused"
    if climb["outcome"] in ("fell", "collided"):
        return climb["outcome"]
    if min(truth["g1_mm"], truth["g2_mm"]) > HOME_MM:
        return "stranded"
    got_there = climb["outcome"] == "reached" and truth["highest_mm"] > 0.99 * goal_mm - 10
    return "done" if got_there else "turned back"


def summary(flown):
    endings = Counter(each["ending"] for each in flown)
    misled = sum(each["verdict"] == "yes" and each["ending"] != "done" for each in flown)
    quick = [each for each in flown if each["ending"] == "done" and each["pace"] == "fast"]
    speeds = [2 * (it["scenario"]["goal"]["height_mm"] - 300) / it["duration_s"] for it in quick]
    counts = ", ".join(f"{count} {ending}" for ending, count in endings.most_common())
    speed = f"; median {statistics.median(speeds):.0f} mm/s at the fast pace" if speeds else ""
    return f"{counts} of {len(flown)}; check wrongly said yes to {misled}{speed}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--by-map", action="store_true")
    parser.add_argument("--only", type=int, nargs="+", default=range(len(JOBS["jobs"])))
    flags = parser.parse_args()
    flags.folder.mkdir(parents=True, exist_ok=True)
    ledger, flown = Ledger(flags.folder / "missions.jsonl"), []
    for number in flags.only:
        job = JOBS["jobs"][number]
        way = "camera" if job["by_camera"] and not flags.by_map else "map"
        flying = partial(fly, flags.folder.absolute(), job, way == "camera")
        flown.append(job | {"way": way} | ledger.result(f"{number} by {way}", flying))
        print(number, job["kind"], "by", way, flown[-1]["ending"], flush=True)
    for key in ("kind", "way"):
        for value in dict.fromkeys(each[key] for each in flown):
            label = f"by {value}" if key == "way" else value
            print(f"{label}: {summary([each for each in flown if each[key] == value])}")
    print(f"all: {summary(flown)}")


if __name__ == "__main__":
    main()
