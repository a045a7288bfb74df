"""Every flight takes up the robot's last record. That says where it held; the chips say how."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from config.calibration import Calibration
from config.errors import HardwareError, InputError
from config.robot import Robot
from config.scenario import Goal, Scenario, check_jaws_fit
from controller.budget import Budget
from controller.checkpoint import Checkpoint
from drivers.clock import Clock
from planning.problem import Stance
from runtime import checkpoints
from runtime.account import account_of
from runtime.flight import Flight
from runtime.formats.checkpoint import MOUNTING, StoredCheckpoint
from runtime.formats.header import LogHeader
from runtime.lock import BusyError, Lock, kept_folder, robot_folder
from runtime.serving import borrow
from runtime.signals import StopRequest

# The fields of a checkpoint that describe the robot's joints. They are kept from one mounting to
# the next, until it is calibrated again. Heat and battery always are, and the rest never.
LEARNT = ("trims",)
NOT_ON_RECORD = (
    "Nothing has moved. There is no climb on record, and the robot has not been mounted, so it "
    "cannot tell where it is."
)


@dataclass(frozen=True)
class Earlier:
    stored: StoredCheckpoint
    header: LogHeader
    checkpoint: Checkpoint
    world: Path | None

    @classmethod
    def find(cls, sim: bool, world: Path | None) -> "Earlier":
        """The record of a robot that is on a pole, and that no command is using."""
        folder = kept_folder(sim, world)
        borrow(folder)
        Lock.on_robot(folder).require_free()
        earlier = cls.on_record(folder, world)
        if earlier is None or not earlier.stored.on_pole:
            raise HardwareError(NOT_ON_RECORD)
        return earlier

    @classmethod
    def on_record(cls, folder: Path, world: Path | None = None) -> "Earlier | None":
        if (last := checkpoints.load(folder)) is None:
            return None
        header = checkpoints.header_of(last)
        assert header.checkpoint
        return cls(last, header, header.checkpoint, world)

    @classmethod
    def if_usable(cls, folder: Path | None) -> "Earlier | None":
        with suppress(checkpoints.UnknownPlaceError):
            return cls.on_record(folder) if folder else None
        return None

    @classmethod
    def on_pole(cls, folder: Path | None) -> "Earlier | None":
        earlier = cls.if_usable(folder)
        return earlier if earlier and earlier.stored.on_pole else None

    def amended(self, folder: Path, **changes: Any) -> "Earlier":
        """Put on record what has been learnt of a robot that has not moved."""
        stored = replace(self.stored, **changes)
        checkpoints.save(folder, stored)
        return replace(self, stored=stored)

    @property
    def flight(self) -> Flight:
        """The last flight again, to carry it on, but with no faults."""
        header, problem = self.header, self.header.problem
        exact = problem.within is not None
        return Flight(
            problem.robot,
            header.scenario,
            sim=header.simulated,
            link=header.link,
            port=header.port,
            pace=header.pace,
            known_map=header.trusts_map,
            and_back=header.and_back,
            seed=header.seed,
            world=self.world,
            resume=True,
            homeward=self.checkpoint.homeward,
            once_home=self.checkpoint.once_home,
            stop_at=problem.goal if exact else None,
            descending=exact and problem.direction < 0,
        )

    @property
    def descent(self) -> Flight:
        """It goes by the calibration that it climbed with, whatever has become of the file."""
        calibration = self.header.calibration
        return replace(self.flight, homeward=True, once_home=None, calibration=calibration)

    def placed(self, robot: Robot) -> Robot:
        """As if its file gave the pole that it was mounted on, and the place."""
        header = self.header
        foot_mm = round(header.problem.start.lower * 1e3, 3)
        pole = header.scenario.pole if header.pole_known else robot.pole
        control = robot.control.replaced(mounted_at_mm=foot_mm)
        return robot.replaced(pole=pole, control=control)

    def going_to(self, height: float, known_map: bool | None = None) -> Flight:
        """A flight that puts the lower gripper at `height`, with the last one's flags."""
        header, last = self.header, self.flight
        known_map = last.known_map if known_map is None else known_map
        if not header.pole_known:
            raise InputError(
                "The robot was mounted with no word of its pole. Describe it to pcrobot climb "
                "--height, or mount it again with a scenario or a [pole] in the robot file."
            )
        lowest, highest = header.reach(known_map)
        if not lowest - 1e-9 <= height <= highest + 1e-9:
            raise InputError(
                f"{height * 1e3:g} mm is out of reach; on this pole the lower gripper can go from "
                f"{lowest * 1e3:.0f} to {highest * 1e3:.0f} mm."
            )
        scenario = header.scenario.replaced(goal=Goal(height_mm=height * 1e3))
        check_jaws_fit(scenario, last.robot, "that height")
        descending = height < self.checkpoint.stance.lower
        return replace(
            last,
            scenario=scenario,
            known_map=known_map,
            and_back=False,
            resume=False,
            homeward=False,
            stop_at=height,
            descending=descending,
            calibration=header.calibration if descending else None,
        )

    def check_same_climb(self, flight: Flight, again: Scenario | None, mapped: bool) -> None:
        """`again` is the climb that the user has named, if any; `mapped`, by a scenario file."""
        if self.stored.as_mounted:
            raise HardwareError("There is no climb on record since the robot was mounted.")
        if self.stored.is_down and self.checkpoint.homeward:
            raise HardwareError("There is nothing to carry on: the robot has come back down.")
        if again and again != self.header.scenario:
            raise InputError("The last climb was another one; give --resume alone to carry it on.")
        if flight.known_map and self.flight.uses_camera and not mapped:
            raise InputError("To carry on without the camera, name the scenario that maps the way.")

    def check_still_latest(self, folder: Path) -> None:
        """Call it with the session open, when nothing else can change the record."""
        if checkpoints.load(folder) != self.stored:
            raise BusyError("Another command has just used the robot; try again.")

    def check_fit_to_fly(self, clock: Clock) -> None:
        stored = self.stored
        if not stored.on_pole:
            return
        if stored.lost or stored.outcome == "fell" or stored.phase == MOUNTING:
            raise HardwareError(f"Nothing has moved. {account_of(stored)['advice']}")
        if stored.simulated and clock.now() < stored.clock_s - checkpoints.WORLD_LAG_S:
            raise InputError("That is not the world in which the last climb stopped.")

    def hold_on(self, clock: Clock, stop: StopRequest) -> None:
        """Let simulated time pass until the robot must start down."""
        due_s = self.stored.clock_s + self.stored.hold_s
        while clock.now() < due_s and not stop.reason:
            clock.sleep_until(min(due_s, clock.now() + 1))

    def waited_s(self, now_s: float) -> float:
        stored = self.stored
        return max(0.0, now_s - stored.clock_s if stored.simulated else stored.age_s())

    def epoch_s(self, now_s: float) -> float:
        """The clock's reading at t = 0 on the obstacles' clock."""
        flown_s = self.stored.clock_s - self.header.epoch_s
        return now_s - self.waited_s(now_s) - flown_s

    def budget(self, robot: Robot, now_s: float, holding: bool = True) -> Budget:
        """What is left after the wait. A robot found not `holding` lost its power at some time."""
        last, waited_s = self.checkpoint, self.waited_s(now_s)
        budget = Budget(robot.endurance, last.used_s, last.heat)
        if not (self.stored.simulated or (holding and self.stored.on_pole)):
            waited_s = self.stored.rested_s()
        squeezed_s = waited_s if self.stored.on_pole else 0.0
        if not holding:
            squeezed_s = min(squeezed_s, max(0.0, budget.battery_s))
        budget.spend(squeezed_s, (True, True), None)
        budget.cool(waited_s - squeezed_s)
        return budget

    def aged(self, robot: Robot, now_s: float, holding: bool = True) -> Checkpoint:
        budget = self.budget(robot, now_s, holding)
        return replace(self.checkpoint, used_s=budget.used_s, heat=(budget.heat[0], budget.heat[1]))

    def remounted(
        self, robot: Robot, now_s: float, start: Stance, calibration: Calibration
    ) -> Checkpoint:
        """What the robot takes with it to another mounting."""
        aged, old = self.aged(robot, now_s), self.header.calibration
        same_joints = (calibration.joints, calibration.dynamics) == (old.joints, old.dynamics)
        kept = ("used_s", "heat", *(LEARNT if same_joints else ()))
        return replace(unused(start), **{name: getattr(aged, name) for name in kept})


def mounted_record(sim: bool, world: Path | None) -> Earlier | None:
    """That of a robot on a pole. A world that has yet to be made is a new robot."""
    return None if world and not world.exists() else Earlier.on_pole(robot_folder(sim, world))


def unused(start: Stance) -> Checkpoint:
    """Of a robot with cold jaws and a full pack."""
    return Checkpoint(
        time_s=0.0,
        stance=start,
        holder=0,
        target=None,
        obstacles=(),
        homeward=False,
        grips=0,
        used_s=0.0,
        heat=(0.0, 0.0),
    )
