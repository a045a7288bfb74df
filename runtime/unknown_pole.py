"""A climb for which the user names a height and describes the pole, and nothing else."""

from dataclasses import dataclass
from pathlib import Path

from config.errors import InputError
from config.files import Table, validate
from config.pole import Pole
from config.robot import Robot
from config.scenario import MAX_OBSTACLES, Goal, Scenario, Start, check_suits
from runtime.backends.simulated import unseen_obstacles
from runtime.flight import end_margin_mm
from runtime.lengths import millimetres, section_of
from runtime.lock import kept_folder
from runtime.resuming import Earlier

PAPERS_POLE = Pole(material="wood", length_mm=3000, section_mm=(27, 17))
MOUNTED_SHARE = 0.8  # of the range of strides, for a simulated robot


@dataclass(frozen=True)
class PoleFlags:
    length: str | None = None
    size: str | None = None
    material: str | None = None
    mounted_at: str | None = None

    def refuse_beside(self, scenario: str | None, height: str | None = None) -> None:
        if scenario and (height or self != PoleFlags()):
            raise InputError(
                "A scenario sets the pole and the goal; give it or --height and the pole's flags, "
                "not both."
            )


def describe_pole(robot: Robot, flags: PoleFlags, sim: bool) -> Pole:
    """The flags, over the robot file's [pole]. A simulation falls back on the paper's pole."""
    known = robot.pole or (PAPERS_POLE if sim else None)
    table: Table = known.model_dump() if known else {}
    if flags.length:
        table["length_mm"] = millimetres(flags.length, "--pole-length")
    if flags.size:
        section = section_of(flags.size, "--pole-size")
        table["diameter_mm"] = section.depth_mm if section.is_round else None
        table["section_mm"] = None if section.is_round else section[:2]
    if flags.material:
        table["material"] = flags.material
    if not {"length_mm", "section_mm", "material"} <= table.keys():
        raise InputError(
            "The pole has to be described: give --pole-length 3m --pole-size 25mm --material "
            "wood, or put length_mm, diameter_mm and material under [pole] in your robot file."
        )
    return validate(Pole, table, "the pole's flags")


def mounted_stride_mm(robot: Robot) -> float:
    shortest, longest = robot.gait.stride_mm
    return shortest + MOUNTED_SHARE * (longest - shortest)


def bare_climb(robot: Robot, pole: Pole, height: str | None, mounted_at: str | None) -> Scenario:
    """The lower gripper is to rise by `height`, or else as far as it may."""
    foot = millimetres(mounted_at, "--mounted-at") if mounted_at else robot.control.mounted_at_mm
    stride, longest = mounted_stride_mm(robot), robot.gait.stride_mm[1]

    def room_after(rise: float) -> float:
        return pole.length_mm - foot - longest - end_margin_mm(robot, rise)

    rise = millimetres(height, "--height") if height else room_after(pole.length_mm)
    if not stride / 2 < rise <= (room := room_after(rise)):
        raise InputError(
            f"--height is {height or 'not given'}; mounted {foot:g} mm up a {pole.length_mm:g} mm "
            f"pole, the robot can climb more than {stride / 2:.0f} mm and at most "
            f"{max(0, room):.0f} mm while keeping clear of the top."
        )
    start = Start(g1_mm=foot, g2_mm=foot + stride)
    scenario = Scenario(pole=pole, start=start, goal=Goal(height_mm=foot + rise))
    check_suits(scenario, robot, "the robot file" if pole == robot.pole else "the pole's flags")
    return scenario


def scenario_for(
    robot: Robot, height: str, flags: PoleFlags, sim: bool, seed: int, world: Path | None = None
) -> Scenario:
    """A simulated pole gets obstacles from the seed, unless the robot of `world` is on it."""
    scenario = bare_climb(robot, describe_pole(robot, flags, sim), height, flags.mounted_at)
    if not sim:
        return scenario
    if world and world.exists() and (last := Earlier.on_record(kept_folder(sim, world))):
        site = last.header.scenario
        if last.stored.on_pole:
            return scenario.replaced(
                obstacles=site.obstacles, patches=site.patches, marks=site.marks
            )
    longest = robot.gait.stride_mm[1]
    low_mm, high_mm = scenario.start.g2_mm + longest, scenario.goal.height_mm - longest
    obstacles = unseen_obstacles(seed, low_mm, high_mm)
    return scenario.replaced(obstacles=obstacles[:MAX_OBSTACLES])
