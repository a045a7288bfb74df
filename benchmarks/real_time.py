"""The on-robot processes on the real clock: how late the loop wakes, and their memory.

python -m benchmarks.real_time

This process plays the robot, simulated in real time behind a pseudo-terminal. A second is the
Pi: it runs `pcrobot climb --link serial` without --sim, while its worker is kept busy with the
vision and planning jobs of an earlier climb by camera. A third only sleeps, for comparison.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, pairwise
from pathlib import Path

SCENARIO = "paper-multistep"
FRAMES_KEPT = 4
BARE_LOOP = """
import signal, sys, time
late, deadline = [], time.monotonic()
signal.signal(signal.SIGTERM, lambda *_: sys.exit(print(late)))
while True:
    deadline += 0.02
    time.sleep(max(0, deadline - time.monotonic()))
    late.append(time.monotonic() - deadline)
    deadline += late[-1] * (late[-1] > 0.02)
"""


def be_the_pi(folder, port):
    from pcrobot import cli
    from runtime import jobs, session

    work, late, done = cycle(pickle.loads((folder / "jobs").read_bytes())), [], []
    waited = []
    workers, start, ticks = [], jobs.WorkerJobs.__init__, session.ticks
    jobs.WorkerJobs.__init__ = lambda self: workers.append(self) or start(self)

    def busy_ticks(clock):
        job = None
        for late_s in ticks(clock):
            late.append(late_s)
            waited.append(waited_for_a_core_s())
            if job is None or job.done():
                done.append(job is not None and job.result() is not None)
                function, arguments = next(work)
                job = workers[0].submit(function, *arguments)
            yield late_s

    session.ticks = busy_ticks
    sys.argv[1:] = ["climb", SCENARIO, "--known-map", "--link", "serial", "--port", port]
    try:
        cli.main()
    finally:
        assert "mujoco" not in sys.modules
        own = [max(0, s - (b - a)) for s, (a, b) in zip(late[1:], pairwise(waited), strict=True)]
        (folder / "result").write_text(json.dumps({"late": late, "own": own, "jobs": sum(done)}))


def record_jobs(robot, scenario):
    from controller.sight.views import decide_by_sight as decide
    from planning.problem import Pace
    from runtime.flight import Flight
    from runtime.jobs import LockstepJobs
    from runtime.session import fly
    from vision.perception import perceive

    seen, submit = [], LockstepJobs.submit

    def noting(self, function, *arguments):
        seen.append((function, arguments))
        return submit(self, function, *arguments)

    LockstepJobs.submit = noting
    fly(Flight(robot, scenario, sim=True, pace=Pace.FAST))
    frames, plans = ([job for job in seen if job[0] is kind] for kind in (perceive, decide))
    return frames[:: len(frames) // FRAMES_KEPT][:FRAMES_KEPT] + plans[:2]


def family(pid):
    """A process and all its descendants."""
    yield pid
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from family(child)


def memory_mb(pid):
    """The family's resident memory with each mapped file counted once, and once a process.

    The kernel's own proportional figure would also divide by whatever else runs Python here.
    """
    files, anonymous, summed = {}, 0, 0
    for member in family(pid):
        with suppress(OSError):
            for line in Path(f"/proc/{member}/smaps").read_text().splitlines():
                key, *fields = line.split()
                if not key.endswith(":"):
                    mapping = tuple(fields[1:4])  # offset, device and inode
                elif key == "Rss:":
                    resident = int(fields[0])
                    summed += resident
                elif key == "Anonymous:":
                    anonymous += int(fields[0])
                    files[mapping] = max(files.get(mapping, 0), resident - int(fields[0]))
    return (anonymous + sum(files.values())) * 1024 / 1e6, summed * 1024 / 1e6


def waited_for_a_core_s():
    return int(Path("/proc/thread-self/schedstat").read_text().split()[1]) / 1e9


def show(name, late_s, target=""):
    late_ms = sorted(1e3 * late for late in late_s)
    median, p99, worst = (late_ms[round(at * (len(late_ms) - 1))] for at in (0.5, 0.99, 1))
    print(f"{name:16} late by {median:.2f} ms median, {p99:.2f} p99, {worst:.1f} worst {target}")


def be_the_robot(folder):
    for name in ("CONFIG_HOME", "STATE_HOME", "DATA_HOME", "RUNTIME_DIR"):
        os.environ[f"XDG_{name}"] = str(folder)
    from config.calibration_store import CalibrationStore
    from config.robot import load_robot
    from config.scenario import load_scenario
    from runtime.backends.simulated import flashed_board
    from simulation.board.process import find_micropython
    from simulation.hardware import SimulatedHardware
    from simulation.springs import STEP_S

    robot = load_robot()
    scenario = load_scenario(SCENARIO, robot)
    (folder / "jobs").write_bytes(pickle.dumps(record_jobs(robot, scenario)))
    hardware = SimulatedHardware(robot, scenario, two_buses=True)
    CalibrationStore.real().add(hardware.calibration())
    with flashed_board(hardware, find_micropython()) as board:
        pi = subprocess.Popen([sys.executable, __file__, folder, board.cable.name], cwd=folder)
        bare = subprocess.Popen([sys.executable, "-c", BARE_LOOP], stdout=subprocess.PIPE)
        start, sizes = time.monotonic(), []
        while pi.poll() is None:
            time.sleep(STEP_S)
            hardware.sleep_until(time.monotonic() - start)
            if hardware.now() > 2 * len(sizes):
                sizes.append(memory_mb(pi.pid))
        bare.terminate()
        dismiss_keeper = [sys.executable, "-m", "pcrobot", "stop", "--keeper"]
        subprocess.run(dismiss_keeper, stdout=subprocess.DEVNULL)
    result = json.loads((folder / "result").read_text())
    print(f"{len(result['late'])} ticks, beside {result['jobs']} vision and planning jobs:")
    show("control loop", result["late"], "(target: p99 under 2)")
    show("  less CPU waits", result["own"], "(matters only on a busy machine)")
    show("bare sleep loop", json.loads(bare.communicate()[0]))
    resident, summed = map(max, zip(*sizes, strict=True))
    print(
        f"memory, all the Pi's processes: {resident:.0f} MB, or "
        f"{summed:.0f} MB if shared libraries are counted again for each process"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        be_the_pi(Path(sys.argv[1]), sys.argv[2])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            be_the_robot(Path(scratch))
