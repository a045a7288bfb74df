"""One simulated robot, driven by the real commands in this process."""

import ctypes
import json
import os
import shutil
import signal
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache

from typer.testing import CliRunner

from config.parts import GRIPPERS
from config.robot import load_robot
from config.scenario import load_scenario
from pcrobot.cli import app
from planning.problem import Pace
from runtime.flight import Flight
from runtime.lock import robot_folder
from runtime.resuming import Earlier
from runtime.session import fly, open_session
from runtime.status import status_of
from simulation.world_file import load_world
from tests.striking import LATER, striking

HOME_MM = 525
SIGNALS = (signal.SIGTERM, signal.SIGHUP)  # for which commands set handlers of their own
default_robot = cache(load_robot)


def scenario_text(goal_mm, start=(300, 500)):
    return (
        '[pole]\nmaterial = "wood"\nsection_mm = [27, 17]\nlength_mm = 3000\n'
        f"[start]\ng1_mm = {start[0]}\ng2_mm = {start[1]}\n[goal]\nheight_mm = {goal_mm}\n"
    )


class OneWorld:
    QUICK = ("--known-map", "--pace", "fast")

    def __init__(self, place):
        self.place = place
        self.file = place / "w.json"
        self.folder = robot_folder(True, self.file)
        self.scenario = place / "scenario.toml"
        if not self.scenario.exists():
            self.scenario.write_text(scenario_text(600))

    def copied_to(self, place):
        return OneWorld(shutil.copytree(self.place, place))

    def run(self, *arguments, yes=True):
        """What the command would exit with 1 or 2 for is raised."""
        flags = ["--sim", "--world", self.file, "--json", *["--yes"] * yes]
        with ExitStack() as stack:
            for number in SIGNALS:
                stack.callback(signal.signal, number, signal.getsignal(number))
            words = list(map(str, (*arguments, *flags)))
            done = CliRunner().invoke(app, words, catch_exceptions=False)
        done.json = json.loads(done.stdout) if done.stdout else None
        return done

    def climb(self, *flags):
        return self.run("climb", self.scenario, *self.QUICK, *flags)

    def session(self, robot=None, scenario=False):
        course = self.course if scenario else None
        return open_session(robot or default_robot(), sim=True, world=self.file, scenario=course)

    def killed(self, when, robot=None):
        """In its climb by the known map, once `when(climber, report)` is true."""
        flight = Flight(robot or default_robot(), self.course, True, world=self.file)
        flight = replace(flight, known_map=True, pace=Pace.FAST, faults=(f"host-crash@{LATER}",))
        assert fly(flight, [striking(when)]).code == "host-crashed"

    def spend_pack(self):
        earlier = Earlier.on_pole(self.folder)
        spent = replace(earlier.checkpoint, used_s=default_robot().endurance.battery_s - 5)
        header = replace(earlier.header, checkpoint=spent)
        earlier.amended(self.folder, header=header.stored(), hold_s=0.0)

    @property
    def status(self):
        return status_of(self.folder)

    @property
    def course(self):
        return load_scenario(self.scenario, default_robot())

    @property
    def state(self):
        return self.status["state"]

    @property
    def physics(self):
        return load_world(self.file, default_robot(), None, (), False).world

    @property
    def holding(self):
        """The grippers that truly do."""
        grips = self.physics.snapshot().history.grips
        return [name for name, grip in zip(GRIPPERS, grips, strict=True) if grip.gripping]

    @property
    def lower_mm(self):
        truth = self.physics.truth()
        return min(truth.g1_mm, truth.g2_mm)


@contextmanager
def read_only(folder):
    """Take away the right to write there, even from root."""
    modes = {path: path.stat().st_mode for path in (folder, *folder.rglob("*"))}
    with ExitStack() as stack:
        for path, mode in modes.items():
            path.chmod(mode & ~0o222)
            stack.callback(path.chmod, mode)
        if os.geteuid() == 0:
            stack.enter_context(_bound_by_permissions())
        yield


@contextmanager
def _bound_by_permissions():
    """Set aside this thread's CAP_DAC_OVERRIDE, as capset(2) describes."""
    libc = ctypes.CDLL(None)
    header = (ctypes.c_uint32 * 2)(0x20080522, 0)
    sets = (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    effective = sets[0]
    sets[0] = effective & ~0b10
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = effective
        assert libc.capset(header, sets) == 0
