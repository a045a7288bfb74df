"""Take up a flight that stopped or was killed. The bookmark says where it held; the chips, how."""

from dataclasses import dataclass, replace
from pathlib import Path

from config.errors import HardwareError, InputError
from config.scenario import Scenario
from controller.budget import Budget
from controller.checkpoint import Checkpoint, Orders
from controller.flight import StopRequest
from controller.log.briefing import Briefing
from pcrobot.climbing import Setup
from pcrobot.records import bookmark
from pcrobot.records.bookmark import Bookmark
from pcrobot.records.lock import BusyError, Lock, kept_folder
from pcrobot.rig import Rig
from planning.problem import Obstacle

WORLD_LAG_S = 0.01  # a world file's clock is rounded to the physics' step


@dataclass(frozen=True)
class Earlier:
    bookmark: Bookmark
    briefing: Briefing
    checkpoint: Checkpoint
    world: Path | None

    @classmethod
    def find(cls, sim: bool, world: Path | None) -> "Earlier":
        folder = kept_folder(sim, world)
        Lock.on_robot(folder).require_free()
        if (last := bookmark.load(folder)) is None:
            raise HardwareError(
                "Nothing has moved. There is no climb on record since the robot was last mounted, "
                "so it cannot tell where it is."
            )
        try:
            briefing = Briefing.read(last.briefing)
        except (ValueError, LookupError, TypeError):
            raise HardwareError(
                f"Nothing has moved. The last climb was made by pcrobot "
                f"{last.briefing.get('version')}, whose record this one cannot use; go back to it."
            ) from None
        assert briefing.checkpoint
        return cls(last, briefing, briefing.checkpoint, world)

    @property
    def setup(self) -> Setup:
        """As it was, but with no faults. The way down needs no camera."""
        briefing = self.briefing
        return Setup(
            briefing.problem.robot,
            briefing.scenario,
            sim=briefing.simulated,
            link=briefing.link,
            port=briefing.port,
            pace=briefing.pace,
            known_map=briefing.lens is None or self.checkpoint.homeward,
            and_back=briefing.and_back,
            seed=briefing.seed,
            world=self.world,
        )

    def check_same_climb(self, setup: Setup, again: Scenario | None, mapped: bool) -> None:
        """`again` is the climb that the user has named, if any; `mapped`, by a scenario file."""
        if again and again != self.briefing.scenario:
            raise InputError("The last climb was another one; give --resume alone to carry it on.")
        if setup.known_map and not self.setup.known_map and not mapped:
            raise InputError("To carry on without the camera, name the scenario that maps the way.")
        if setup.known_map and setup.inspect:
            raise InputError(
                "--inspect needs the camera, which the rest of this climb does not use."
            )

    def orders_for(self, setup: Setup, rig: Rig, homeward: bool) -> Orders:
        """Call it with the rig open, when nothing else can change the bookmark."""
        if rig.folder is None or bookmark.load(rig.folder) != self.bookmark:
            raise BusyError("Another command has just used the robot; try again.")
        if rig.simulation and rig.clock.now() < self.bookmark.clock_s - WORLD_LAG_S:
            raise InputError(f"{self.world}: it is not the world in which the last climb stopped.")
        problem = replace(self.briefing.problem, robot=rig.robot.within_reach(rig.calibration))
        if homeward or self.checkpoint.homeward:
            problem = replace(problem, obstacles=self.checkpoint.obstacles)
        elif setup.known_map and self.briefing.lens:
            obstacles = tuple(map(Obstacle.from_settings, setup.scenario.obstacles))
            problem = replace(problem, obstacles=obstacles)
        return Orders(problem, setup.pace, setup.and_back)

    def hold_on(self, rig: Rig, stop: StopRequest) -> None:
        """Let simulated time pass until the robot must start down."""
        due_s = self.bookmark.clock_s + self.bookmark.hold_s
        while rig.clock.now() < due_s and not stop.reason:
            rig.clock.sleep_until(min(due_s, rig.clock.now() + 1))

    def take_up(self, rig: Rig, homeward: bool) -> tuple[float, Checkpoint]:
        """The clock's reading at t = 0, and the checkpoint with the wait charged to its budget."""
        last, now = self.checkpoint, rig.clock.now()
        waited_s = max(
            0.0, now - self.bookmark.clock_s if rig.simulation else self.bookmark.age_s()
        )
        budget = Budget(rig.robot.endurance, last.used_s, last.heat)
        budget.spend(waited_s, (True, True), None)
        aged = replace(
            last,
            homeward=last.homeward or homeward,
            used_s=budget.used_s,
            heat=(budget.heat[0], budget.heat[1]),
        )
        return now - waited_s - (self.bookmark.clock_s - self.briefing.epoch_s), aged
