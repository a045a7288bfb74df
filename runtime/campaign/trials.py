"""Draw one run of a campaign: its pole, its robot's build, and up to two faults."""

from dataclasses import dataclass

import numpy as np

from config.pole import Pole
from config.robot import Robot
from config.scenario import Goal, Patch, Scenario, Start
from planning.problem import Pace
from runtime.flight import Flight
from simulation.assembly import aimed
from simulation.build import TrueBuild, draw_build, with_hidden_flaws
from simulation.faults import TIMED, InjectedFault, Need
from simulation.poles import FITTINGS, random_fitting, random_marks, random_obstacles

SPREAD = 0.1  # of mass, servo strength and friction, each way
CALIBRATION_DEG, HIDDEN_LEAN_DEG = 1.0, 3.0
POLE_MM, MOUNTED_AT_MM, CLIMB_MM = 2500, 300, (500, 1100)
VOUCHED_MM = 250  # above the upper gripper, which the user has seen to be free
PAPERS_SHAPES = ({"section_mm": (27, 17)}, {"diameter_mm": 25})
DIAMETER_MM, SIDE_MM = (22, 48), (20, 38)
TOP_SHARE = 0.75, 0.95  # of a tapered pole's diameter at its foot
STEEPEST_DEG, SIDEWAYS_DEG = 30.0, 3.0
PATCH_MM, PATCH_FRICTION = (20, 200), (0.1, 0.4)
CLEAR_OF_GRIP_MM = 40  # the user mounts the robot on a sound stretch
# Of all runs, but TAPERED is of the round poles that are not the paper's.
LEANING, TAPERED, PATCHED, ROUND_TRIPS, SERIAL = 0.3, 0.4, 0.25, 0.5, 0.25
FITTED = 0.6  # of the obstacles, which are otherwise large boxes and collars
TWO_FAULTS = 0.4  # of the runs that have one
RECOVERY_S = 2.0  # half of all second faults strike this soon after the first
FASTEST_MM_S = {Pace.FAST: 80, Pace.PAPER: 26}  # so that a fault strikes before the climb ends
SURVIVABLE = tuple(kind for kind in TIMED if kind != "servo-power")
_POLE, _FAULTS, _BUILD, _SEED, _FITTINGS = range(5)  # independent streams from one seed


@dataclass(frozen=True)
class Campaign:
    """All that decides the runs. Run `number` is the same however many there are."""

    robot: Robot
    seed: int = 0
    pace: Pace | None = None  # None for both
    material: str | None = None  # None for all that the robot has figures for
    camera_every: int = 10  # 0 for never
    builds: bool = False  # ordinary hobby builds, which need setting up
    runs_per_build: int = 1

    @property
    def materials(self) -> list[str]:
        return sorted(self.robot.friction.keys() & self.robot.grip_margin_n.keys())

    def build_number(self, number: int) -> int:
        return (number - 1) // self.runs_per_build + 1

    def flight(self, number: int) -> Flight:
        """Runs count from 1. Half have a fault or two, and so do half of those by camera."""
        rng = np.random.default_rng([self.seed, _POLE, number])
        pace = Pace.FAST if rng.random() < 0.5 else Pace.PAPER
        and_back, serial = (rng.random(2) < (ROUND_TRIPS, SERIAL)).tolist()
        pole = self._pole(rng)
        build_number = self.build_number(number)
        building = np.random.default_rng([self.seed, _BUILD, build_number])
        build = draw_build(building, pole) if self.builds else _flawed_build(building)
        scenario = self._scenario(rng, _leant(rng, pole, build))
        scenario = _fitted(np.random.default_rng([self.seed, _FITTINGS, number]), scenario)
        seed = int(np.random.default_rng([self.seed, _SEED, build_number]).integers(2**31))

        pace = self.pace or pace
        rounds, place = divmod(number, self.camera_every) if self.camera_every else (0, number)
        by_camera = place == 0
        faults: list[InjectedFault] = []
        if (rounds if by_camera else number - rounds) % 2 == 0:
            travel_mm = (scenario.goal.height_mm - MOUNTED_AT_MM) * (2 if and_back else 1)
            striking = np.random.default_rng([self.seed, _FAULTS, number])
            faults = _faults(striking, by_camera, travel_mm / FASTEST_MM_S[pace])
        serial |= any(TIMED[fault.kind].need == Need.SERIAL for fault in faults)
        return Flight(
            self.robot,
            scenario,
            sim=True,
            link="serial" if serial else "i2c",
            pace=pace,
            known_map=not by_camera,
            and_back=and_back,
            seed=seed,
            faults=tuple(map(str, faults)),
            build=build,
        )

    def _pole(self, rng: np.random.Generator) -> Pole:
        material = self.materials[int(rng.random() * len(self.materials))]
        diameter = round(rng.uniform(*DIAMETER_MM))
        round_pole = {"diameter_mm": diameter}
        if rng.random() < TAPERED:
            round_pole["top_diameter_mm"] = round(diameter * rng.uniform(*TOP_SHARE))
        rectangular = {"section_mm": rng.uniform(*SIDE_MM, 2).round().tolist()}
        shapes = (*PAPERS_SHAPES, round_pole, round_pole, rectangular)
        table = {"material": self.material or material, "length_mm": POLE_MM}
        return Pole.model_validate(table | shapes[rng.integers(len(shapes))])

    def _scenario(self, rng: np.random.Generator, pole: Pole) -> Scenario:
        shortest, longest = self.robot.gait.stride_mm
        upper = MOUNTED_AT_MM + shortest + rng.uniform(0.2, 0.9) * (longest - shortest)
        g1, g2 = rng.permutation([MOUNTED_AT_MM, round(upper)]).tolist()
        goal = round(MOUNTED_AT_MM + rng.uniform(*CLIMB_MM))
        patch = Patch(
            bottom_mm=round(rng.uniform(upper + CLEAR_OF_GRIP_MM, goal)),
            height_mm=round(rng.uniform(*PATCH_MM)),
            friction=round(rng.uniform(*PATCH_FRICTION), 2),
        )
        return Scenario(
            pole=pole,
            start=Start(g1_mm=g1, g2_mm=g2),
            goal=Goal(height_mm=goal),
            obstacle=random_obstacles(rng, upper + VOUCHED_MM, goal),
            patch=(patch,) if rng.random() < PATCHED else (),
        )


def _fitted(rng: np.random.Generator, scenario: Scenario) -> Scenario:
    """With real fittings in place of most of its obstacles, and some flat marks."""
    obstacles = tuple(
        random_fitting(rng, str(rng.choice(list(FITTINGS))), obstacle.outline_mm[0][0])
        if rng.random() < FITTED
        else obstacle
        for obstacle in scenario.obstacles
    )
    marks = random_marks(rng, MOUNTED_AT_MM, scenario.goal.height_mm)
    return scenario.model_copy(update={"obstacles": obstacles, "marks": marks})


def _leant(rng: np.random.Generator, pole: Pole, build: TrueBuild) -> Pole:
    """The lean that the user knows of. With the build's, it stays within the steepest."""
    steepest = STEEPEST_DEG - abs(build.site.lean_deg[0])
    lean = rng.uniform(-1, 1, 2) * (steepest, SIDEWAYS_DEG)
    if rng.random() >= LEANING:
        return pole
    return pole.model_copy(update={"lean_deg": tuple((np.trunc(lean * 10) / 10).tolist())})


def _faults(rng: np.random.Generator, by_camera: bool, latest_s: float) -> list[InjectedFault]:
    of_camera = [kind for kind in SURVIVABLE if TIMED[kind].need == Need.CAMERA]
    kinds = [kind for kind in SURVIVABLE if kind not in of_camera]
    if by_camera:
        kinds += of_camera * (len(kinds) // len(of_camera))  # so few runs can try these
    times_s = [rng.uniform(0, latest_s)]
    if rng.random() < TWO_FAULTS:
        soon_s = times_s[0] + rng.uniform(0, RECOVERY_S)
        times_s.append(soon_s if rng.random() < 0.5 else rng.uniform(0, latest_s))
    return [
        aimed(InjectedFault(str(rng.choice(kinds)), None, round(at_s, 2)), int(rng.integers(2**31)))
        for at_s in sorted(times_s)
    ]


def _flawed_build(rng: np.random.Generator) -> TrueBuild:
    def draw(middle: float, spread: float, count: int) -> list[float]:
        return list(rng.uniform(middle - spread, middle + spread, count).round(4).tolist())

    mass, friction = draw(1, SPREAD, 2)
    offsets = (*draw(0, CALIBRATION_DEG, 4), 0.0, 0.0)
    return with_hidden_flaws(
        servo={"horn_offset_deg": offsets, "strength": draw(1, SPREAD, 6)},
        body={"mass_scale": mass},
        gripper={"friction_scale": friction},
        site={"lean_deg": draw(0, HIDDEN_LEAN_DEG, 2)},
    )
