"""`pcrobot serve` under load on the real clock, over an hour of the robot's time, and when killed.

python -m benchmarks.serving load [STOPS] | footprint | memory [MINUTES [WAIT]] | kills [COUNT]

For `load`, this process plays the robot behind a pseudo-terminal, as in real_time.py, and the
service runs without --sim, with a film for its camera. Another process is five viewers, and
another floods the API. `footprint` is the same, by camera with one viewer, and gives the peak
memory of all the Pi's processes. The film shows no pole, so it looks and plans, and gives up.
"""

import http.client
import itertools
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.real_time import BARE_LOOP, family, memory_mb, show, waited_for_a_core_s
from tests.service.served import TOKEN, Served, until

VIEWERS = 5
ELSEWHERE = 5  # the niceness of clients, which would have processors of their own
SIM = ("--sim", "--world", "w.json", "--known-map", "--pace", "fast")
TIRELESS = "[endurance]\nbattery_s = 1e6\njaw_squeeze_s = 1e6\njaw_cooling_s = 1e6\n"


def connect(port):
    connection = http.client.HTTPConnection("127.0.0.1", int(port))

    def call(method, path):
        connection.request(method, path, headers={"Authorization": f"Bearer {TOKEN}"})
        return connection.getresponse()

    return call


def be_viewers(port, count):
    """Each does what the page does. Prints the frames that they got."""
    os.nice(ELSEWHERE)
    frames = itertools.count()

    def events():
        for _ in connect(port)("GET", "/api/events"):
            pass

    def video():
        call = connect(port)
        while True:
            if call("GET", "/api/camera").read():
                next(frames)
            time.sleep(0.2)

    for work in [events, video] * int(count):
        threading.Thread(target=work, daemon=True).start()
    sys.stdin.read()
    print(next(frames))


def be_a_flood(port):
    """One request after another, as fast as they are answered. Prints how many."""
    os.nice(ELSEWHERE)
    requests = itertools.count()

    def flood():
        call = connect(port)
        for asked in itertools.cycle([("GET", "/api/status"), ("POST", "/api/continue")]):
            call(*asked).read()
            next(requests)

    for _ in range(2):
        threading.Thread(target=flood, daemon=True).start()
    sys.stdin.read()
    print(next(requests))


def be_the_pi(*arguments):
    from pcrobot import cli
    from runtime import control
    from runtime.session import Session

    noted, tick = {"late": [], "own": [], "stopped": [], "answering": []}, Session.tick
    waited = {}

    def noting(session):
        before_s = waited.get(session.climber)
        done = tick(session)
        waited.clear()
        now_s = waited[session.climber] = waited_for_a_core_s()
        if before_s is not None:
            noted["late"].append(done.late_s)
            noted["own"].append(max(0, done.late_s - (now_s - before_s)))
        if done.stop:
            noted["stopped"].append(done.clock_s)
        return done

    def timed(*arguments):
        answer(*arguments)
        noted["answering"].append(time.thread_time())  # each request has a thread of its own

    answer, control._answer = control._answer, timed
    Session.tick = noting
    sys.argv[1:] = arguments
    try:
        cli.main()
    finally:
        Path("result").write_text(json.dumps(noted))


def start_role(role, *arguments):
    command = [sys.executable, __file__, role, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def make_film(path, stops):
    import cv2
    import numpy as np

    texture = cv2.resize(
        np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8), (640, 480)
    )
    film = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 15, (640, 480))
    for number in range(15 * 30 * stops):
        film.write(np.roll(texture, number, 0))
    film.release()


def load(folder, stops=8, role="drive"):
    from config.calibration_store import CalibrationStore
    from config.robot import load_robot
    from config.scenario import load_scenario
    from runtime.backends.simulated import flashed_board
    from simulation.board.process import find_micropython
    from simulation.hardware import SimulatedHardware
    from simulation.springs import STEP_S

    robot = load_robot()
    hardware = SimulatedHardware(robot, load_scenario("free-climb", robot), two_buses=True)
    CalibrationStore.real().add(hardware.calibration())
    make_film(folder / "film.avi", int(stops))
    (folder / "robot.toml").write_text(f'[camera]\nsource = "file:{folder}/film.avi"\n')
    with flashed_board(hardware, find_micropython()) as board:
        driver = start_role(role, folder, board.cable.name, stops)
        start = time.monotonic()
        while driver.poll() is None:
            time.sleep(STEP_S)
            hardware.sleep_until(time.monotonic() - start)
    print(driver.stdout.read().decode(), end="")
    truth = hardware.world.truth()
    print(f"the robot reached {truth.highest_mm:.0f} mm, with {truth.collisions} collisions")


def serve_as_on_a_pi(folder, port, *flags, **how):
    from config.robot import load_robot
    from config.scenario import load_scenario
    from runtime.mounting import record_mounted
    from runtime.session import open_session

    robot = load_robot(Path(folder, "robot.toml"))
    with open_session(robot, sim=False, link="serial", port=port) as session:
        record_mounted(session, load_scenario("free-climb", robot))
    wiring = "--link", "serial", "--port", port, "--robot", "robot.toml"
    return Served(folder, "free-climb", *wiring, *flags, **how)


def dismiss_keeper():
    subprocess.run([sys.executable, "-m", "pcrobot", "stop", "--keeper"], stdout=subprocess.DEVNULL)


def weigh(folder, port, _):
    served = serve_as_on_a_pi(folder, port)
    viewer, peak_mb, parts = start_role("viewers", served.port, 1), 0.0, {}
    try:
        assert served.post("goto", {"height_mm": 1000}).status == 202
        until_s = time.monotonic() + 40
        while served.status["moving"] and time.monotonic() < until_s:
            time.sleep(0.5)
            if (total_mb := memory_mb(served.process.pid)[0]) > peak_mb:
                peak_mb, parts = total_mb, dict(map(own_memory, family(served.process.pid)))
        print(f"the flight ended: {served.view['ending']}")
    finally:
        viewer.communicate()
        served.end()
        dismiss_keeper()
    for name, own_mb in parts.items():
        print(f"{own_mb:5.0f} MB  {name}")
    print(f"{peak_mb:5.0f} MB  in all, with the libraries that they share")


def own_memory(pid):
    words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
    counts = Path(f"/proc/{pid}/status").read_text().partition("RssAnon:")[2]
    return f"{pid} {' '.join(words[1:])[:60]}", int(counts.split()[0]) * 1024 / 1e6


def drive(folder, port, stops):
    folder = Path(folder)
    served = serve_as_on_a_pi(folder, port, "--known-map", program=(__file__, "pi"))
    others = [start_role("viewers", served.port, VIEWERS), start_role("flood", served.port)]
    bare = subprocess.Popen([sys.executable, "-c", BARE_LOOP], stdout=subprocess.PIPE)
    began_s, sent = time.monotonic(), []

    def status():
        return until(lambda: "moving" in (found := served.status) and found)

    try:
        for _ in range(int(stops)):
            log = status()["log"]
            until(lambda: served.post("goto", {"height_mm": 2400}).status == 202)
            until(lambda last=log: (now := status())["log"] != last or not now["moving"])
            until(lambda: not (now := status())["moving"] or now["phase"] != "check")
            time.sleep(random.uniform(0.5, 4))
            sent_s = time.monotonic()
            assert served.post("stop").status == 202
            until(lambda: not status()["moving"])
            if status()["code"] == "stopped":
                sent.append(sent_s)
            else:
                print(f"a flight ended by itself: {status()['reason']}")
        resident_mb, _ = memory_mb(served.process.pid)
    finally:
        bare.terminate()
        frames, requests = (int(each.communicate()[0]) for each in others)
        served.end()
        dismiss_keeper()
    took_s, result = time.monotonic() - began_s, json.loads((folder / "result").read_text())
    print(
        f"{len(result['late'])} ticks, beside {requests / took_s:.0f} requests a second and "
        f"{frames / took_s / VIEWERS:.1f} frames a second for each of {VIEWERS} viewers:"
    )
    show("control loop", result["late"], "(target: p99 under 2)")
    show("  less CPU waits", result["own"], "(matters only on a busy machine)")
    show("bare sleep loop", json.loads(bare.communicate()[0]))
    answering_ms = sorted(1e3 * seconds for seconds in result["answering"])
    print(
        f"the loop's process answered {len(answering_ms) / took_s:.0f} requests a second, for "
        f"{answering_ms[len(answering_ms) // 2]:.2f} ms of CPU each at the median and "
        f"{answering_ms[int(0.99 * len(answering_ms))]:.2f} at p99"
    )
    stops_ms = sorted(
        round(1e3 * (min(t for t in result["stopped"] if t > at) - at)) for at in sent
    )
    print(f"from sending Stop to the tick that has it: {stops_ms} ms (target: under 100)")
    print(f"memory, all the Pi's processes: {resident_mb:.0f} MB")


def resident_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def memory(folder, minutes=60, wait_min=5):
    """Round trips with photographs and a wait at the top, while a page watches."""
    (folder / "robot.toml").write_text(TIRELESS)
    served = Served(folder, "paper-multistep", *SIM, "--robot", "robot.toml", "--time-scale", 1000)
    viewer, began_s = start_role("viewers", served.port, 1), time.monotonic()

    def clock_min():
        return (1e6 - served.view["battery_s"]) / 60

    try:
        while clock_min() < float(minutes):
            served.post("goto", {"height_mm": 700, "photo_every_mm": 200})
            assert served.at_rest()["outcome"] == "reached", served.status
            assert served.post("photo").status == 201
            waited_min = clock_min() + float(wait_min)
            while clock_min() < waited_min:
                time.sleep(0.5)
            served.post("down")
            assert served.at_rest()["state"] == "down", served.status
            print(
                f"{clock_min():5.1f} min ({(time.monotonic() - began_s) / 60:.1f} by the wall): "
                f"loop {resident_mb(served.process.pid):.1f} MB, "
                f"web {resident_mb(served.web_pid):.1f} MB",
                flush=True,
            )
    finally:
        viewer.communicate()
        served.end()


def kills(folder, count=12):
    """SIGKILL at a random moment of a flight, again and again, with one robot."""
    from tests.runtime.one_world import OneWorld

    served = Served(folder, "paper-multistep", *SIM, "--time-scale", 3)
    world, moments, errors_mm = OneWorld(folder), random.Random(0), []
    try:
        for number in range(int(count)):
            assert served.post("goto", {"height_mm": (1400, 400)[number // 3 % 2]}).status == 202
            until(lambda: not (now := served.status)["moving"] or now["phase"] == "check")
            due_s = moments.uniform(0, 10)
            until(lambda at=due_s: not (now := served.status)["moving"] or now["duration_s"] > at)
            phase = served.status["phase"]
            served.end(signal.SIGKILL)
            served.start()
            truth, status = world.physics.truth(), served.status
            assert not truth.fell and not truth.collisions
            holder_mm = (truth.g1_mm - status["g1_mm"], truth.g2_mm - status["g2_mm"])
            errors_mm.append(min(map(abs, holder_mm)))
            print(f"killed in {phase}: {status['state']}, {errors_mm[-1]:.1f} mm out", flush=True)
        served.post("down")
        print(f"at the end it is {served.at_rest()['state']}; worst error {max(errors_mm):.1f} mm")
    finally:
        with suppress(ValueError):
            served.end()


if __name__ == "__main__":
    role, *given = sys.argv[1:] or ["load"]
    roles = {"viewers": be_viewers, "flood": be_a_flood, "pi": be_the_pi, "drive": drive}
    roles["weigh"] = weigh
    if role in roles:
        roles[role](*given)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ.update(XDG_CONFIG_HOME=scratch, XDG_STATE_HOME=scratch)
            footprint = partial(load, stops=3, role="weigh")
            measures = {"load": load, "footprint": footprint, "memory": memory, "kills": kills}
            measures[role](Path(scratch), *given)
