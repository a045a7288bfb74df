"""Commands, kills, damaged files and faults in any order, against one simulated robot."""

import math
import re
import tempfile
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from hypothesis import HealthCheck, Phase, reject, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from config.errors import HardwareError, InputError
from config.parts import GRIPPERS
from runtime import checkpoints
from tests.runtime.one_world import HOME_MM, OneWorld, read_only

SLIP_MM = 25  # that the robot cannot know of
RESTORING_S = 0.1
PASSING = ("i2c-nack", "pca-reset", "imu-reset", "i2c-stuck", "disk-full")
PASSING += ("button-noise", "battery-misread", "host-stall")
LASTING = ("imu-dead", "grip-miss", "servo-weak", "servo-stall", "horn-skip")
MOMENTS = st.integers(1, 60).map(lambda tenths: tenths / 10)
FAULTS = st.fixed_dictionaries(
    {},
    optional={
        "kill": MOMENTS.map(lambda at: f"host-crash@{at}"),
        "fault": st.builds("{}@{}".format, st.sampled_from(PASSING + LASTING), MOMENTS),
    },
)
FLIGHTS = st.sampled_from(
    [
        "climb SCENARIO --known-map --pace fast",
        "goto 800mm --known-map --pace fast",
        "down",
        "climb --resume",
        "goto 350mm --known-map --pace fast",
        "climb SCENARIO --known-map --pace fast --and-back",
    ]
)
WRITABLE = st.sampled_from([True, True, True, False])


def reset_unattended(flags, result):
    """With no board, a PCA9685 that resets after the command has ended drops any robot."""
    times = {name: float(at) for name, at in (flag.split("@") for flag in flags[1::2])}
    if "pca-reset" not in times:
        return False
    ended_s = min(result["duration_s"], times.get("host-crash", math.inf))
    return times["pca-reset"] > ended_s - RESTORING_S


class Sequences(RuleBasedStateMachine):
    def __init__(self, tally):
        super().__init__()
        self.tally = tally
        self._place = tempfile.TemporaryDirectory()
        self.world = OneWorld(Path(self._place.name))
        self.sound = True  # nothing has struck that may leave it unable to move
        self.has_skipped = False

    def run(self, *command, faults=None, writable=True):
        flags = [word for fault in (faults or {}).values() for word in ("--fault", fault)]
        self.sound &= not any(flag.startswith(LASTING) for flag in flags)
        self.has_skipped |= any(flag.startswith("horn-skip") for flag in flags)
        try:
            with nullcontext() if writable else read_only(self.world.folder):
                done = self.world.run(*command, *flags)
                if reset_unattended(flags, done.json) and self.world.physics.fell:
                    self.sound = False
                    reject()
                self.status_is_never_wrong()
            ending = (done.json or {}).get("code", "done")
        except (HardwareError, InputError):
            ending = "refused"
        self.tally[command[0], ending] += 1
        return ending

    @initialize(at=MOMENTS)
    def begin(self, at):
        self.mount()
        self.run("climb", self.world.scenario, *self.world.QUICK, "--fault", f"host-crash@{at}")

    @precondition(lambda self: self.world.state == "idle")
    @rule()
    def mount(self):
        self.run("mount", self.world.scenario)

    @precondition(lambda self: self.world.state == "down")
    @rule()
    def unmount(self):
        self.run("unmount")

    @precondition(lambda self: self.world.state != "idle")
    @rule(flights=st.lists(st.tuples(FLIGHTS, FAULTS, WRITABLE), min_size=1, max_size=3))
    def fly(self, flights):
        for command, faults, writable in flights:
            words = [
                self.world.scenario if word == "SCENARIO" else word for word in command.split()
            ]
            self.run(*words, faults=faults, writable=writable)
            self.status_is_never_wrong()

    @rule(faults=FAULTS)
    def follow_the_advice(self, faults):
        """Its jaws are opened only where a person on the ground can take its weight."""
        step = self.world.status["next_step"]
        if step == "unmount":
            assert self.world.lower_mm < HOME_MM + SLIP_MM
        if step in ("mount", "climb"):
            self.run(step, self.world.scenario, *self.world.QUICK * (step == "climb"))
        elif step == "down":
            self.run("down", faults=faults)
        else:
            self.run("unmount")  # if need be, once it has been fetched

    @precondition(lambda self: self.world.state == "holding")
    @rule(
        names=st.sets(st.sampled_from([*checkpoints.SLOTS, "robot.lock"]), min_size=1),
        junk=st.sampled_from([b"", b"\0" * 99, b'{"format_version": 1', None]),
    )
    def damage(self, names, junk):
        for path in (self.world.folder / name for name in names):
            path.unlink(missing_ok=True) if junk is None else path.write_bytes(junk)
        self.tally["damage", "done"] += 1

    @invariant()
    def status_is_never_wrong(self):
        physics, status = self.world.physics, self.world.status
        truth, state = physics.truth(), status["state"]
        # A horn that skips can knock one part of the robot against another, before any IMU tells.
        is_knock = self.has_skipped and not re.search("pole|ground", truth.first_collision)
        assert not truth.fell and (is_knock or not truth.collisions)
        assert (state == "idle") == (physics.scenario is None)
        upper_mm = max(truth.g1_mm, truth.g2_mm)
        holding = self.world.holding if state != "idle" else []
        if state == "down":
            assert upper_mm < HOME_MM + SLIP_MM and len(holding) == 2
        if state == "holding" and status["outcome"] == "reached":
            assert upper_mm > HOME_MM - SLIP_MM
        if state in ("down", "holding"):
            said = [name for name in GRIPPERS if name != status["open_gripper"]]
            sure = set(said) - set(status["unproved_grippers"])
            true_mm = {name: getattr(truth, f"{name}_mm") for name in said}
            assert holding and sure <= set(holding)
            assert status["outcome"] != "reached" or sure == set(GRIPPERS)
            lowest_mm = min(true_mm.values()), min(map(true_mm.get, set(holding) & set(said)))
            assert min(abs(status["height_mm"] - each) for each in lowest_mm) < SLIP_MM
            for name in set(holding) & set(said):
                assert abs(status[f"{name}_mm"] - true_mm[name]) < SLIP_MM
            assert status["can_come_down"] or not self.sound

    def teardown(self):
        with self._place:
            if self.sound and self.world.file.exists() and self.world.state != "idle":
                assert self.run("down") == "reached"
                assert self.world.state == "down"


def explore(number, sequences, steps, shrink=False):
    """Returns how often each command ended in each way."""
    tally = Counter()
    limits = settings(
        max_examples=sequences,
        stateful_step_count=steps,
        deadline=None,
        database=None,
        phases=[Phase.generate, *[Phase.shrink] * shrink],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(number)(lambda: Sequences(tally)), settings=limits)
    return tally
