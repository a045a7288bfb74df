"""The robot file: the default robot, with a user's settings laid over it."""

import math
import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field

from config import files
from config.calibration import Calibration
from config.camera import Camera
from config.control import Control, Endurance
from config.errors import InputError
from config.files import (
    Label,
    Name,
    NonNegative,
    Number,
    Offset,
    SettingError,
    Settings,
    Table,
    rule,
)
from config.gripper import Gripper
from config.materials import Friction, GripMargin, Material
from config.parts import BODIES, GRIPPERS
from config.parts import JOINTS as JOINTS
from config.parts import SERVOS as SERVOS
from config.pole import THICKNESS_MM, Pole, Section, Thickness
from config.presets import Preset, material_presets
from config.servo import Servo, with_presets
from config.wiring import Imu, Wiring

DEFAULTS = Path(__file__).with_name("defaults")
THINNEST_PART_MM = 0.01
# A body whose mass alone is changed keeps the default inertia, so the bound has to be a wide one.
WIDEST_GYRATION = 4  # a radius of gyration, over the distance to the body's farthest corner


def _rectangle(part: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if min(part[1] - part[0], part[3] - part[2]) < THINNEST_PART_MM:
        raise ValueError(
            "write [u_min, u_max, v_min, v_max], "
            f"each minimum at least {THINNEST_PART_MM} below its maximum"
        )
    return part


def _undotted(name: str) -> str:
    if "." in name:  # the simulator joins names with dots
        raise ValueError("write the part's name without a dot")
    return name


PartName = Annotated[Label, AfterValidator(_undotted)]
Size = Annotated[Number, Field(ge=1, le=2000)]
Rectangle = Annotated[tuple[Offset, Offset, Offset, Offset], AfterValidator(_rectangle)]


class Gait(Settings):
    # Between the grips. Unless set, it is scaled with the links' length.
    stride_mm: Annotated[tuple[Size, Size], AfterValidator(files.rising)]
    reach_mm: Size
    tilt_deg: Annotated[Number, Field(ge=0, le=60)]
    joint_limit_deg: Annotated[Number, Field(ge=1, le=180)]
    clearance_mm: Annotated[NonNegative, Field(le=100)]
    jaw_range_mm: Annotated[tuple[Thickness, Thickness], AfterValidator(files.rising)]


class Body(Settings):
    name: Name  # g1, a1, a2, a3 or g2: the default body that it changes
    length_mm: Size | None = None  # of a link; its bar and centre follow
    mass_kg: Annotated[Number, Field(ge=0.001, le=100)]
    centre_mm: tuple[Offset, Offset]  # of mass, as (u, v)
    # About that centre.
    inertia_kg_m2: Annotated[Number, Field(ge=1e-9, le=10)]
    # Named rectangles: [u_min, u_max, v_min, v_max] in mm.
    parts: Annotated[dict[PartName, Rectangle], Field(max_length=16)]

    @rule
    def _only_links_have_a_length(self) -> None:
        if self.name in GRIPPERS and self.length_mm is not None:
            raise SettingError("length_mm", "is for links; a gripper's length is gait.reach_mm.")

    @rule
    def _inertia_is_possible(self) -> None:
        corners = [(u, v) for part in self.parts.values() for u in part[:2] for v in part[2:]]
        farthest = max((math.dist(corner, self.centre_mm) for corner in corners), default=0) / 1e3
        if self.inertia_kg_m2 > self.mass_kg * (WIDEST_GYRATION * farthest) ** 2:
            raise SettingError(
                "inertia_kg_m2",
                f"is {self.inertia_kg_m2:g}, but no body of this mass and outline has more than "
                f"{self.mass_kg * farthest**2:.2g}; check it and mass_kg, and their units.",
            )


class Robot(Settings):
    gait: Gait
    gripper: Gripper
    servo: Servo
    # For each material, the added pull that slides one gripper.
    grip_margin_n: dict[Material, GripMargin]
    friction: dict[Material, Friction]  # of the jaws on each material
    bodies: tuple[Body, Body, Body, Body, Body] = Field(alias="body")
    wiring: Wiring
    imu: Imu
    camera: Camera
    control: Control
    endurance: Endurance
    pole: Pole | None = None  # the user's own, for climbs with no scenario

    @rule
    def _joints_stay_within_the_servos(self) -> None:
        for name in JOINTS:
            each_way = self.servo.of(name).travel_deg / 2
            if self.gait.joint_limit_deg > each_way:
                raise SettingError(
                    "gait.joint_limit_deg",
                    f"is {self.gait.joint_limit_deg:g}, but {name}'s servo turns only "
                    f"{each_way:g} degrees each way; lower it, or leave it out.",
                )

    @property
    def mass_kg(self) -> float:
        return sum(body.mass_kg for body in self.bodies)

    @property
    def heel_m(self) -> float:
        """How far below its jaws a seated gripper's support presses on the pole."""
        _, u, v, _ = self.bodies[0].parts["support"]
        tilt = math.radians(self.gait.tilt_deg)
        return max((self.gait.reach_mm - u) * math.sin(tilt) - v * math.cos(tilt), 1.0) / 1e3

    def weighing(self, mass_kg: float | None) -> Self:
        """A scale cannot tell where the extra weight is, so every body takes its share."""
        if mass_kg is None:
            return self
        scale, bodies = mass_kg / self.mass_kg, []
        for body in self.bodies:
            inertia = body.inertia_kg_m2 * scale
            bodies.append(body.replaced(mass_kg=body.mass_kg * scale, inertia_kg_m2=inertia))
        return self.replaced(bodies=tuple(bodies))

    def seated_on(self, section: Section) -> Self:
        """With the tilt and the reach that its grippers have on a pole of this size."""
        seat = self.gripper.seat(section)
        tilt = math.radians(self.gait.tilt_deg) + (seat.throat_gap - seat.support_gap) / self.heel_m
        reach_mm = self.gait.reach_mm + 1e3 * seat.throat_gap / math.cos(tilt)
        gait = self.gait.replaced(tilt_deg=math.degrees(tilt), reach_mm=reach_mm)
        return self.replaced(gait=gait)

    def check_holds(self, section: Section, source: object, where: str = "") -> None:
        thinnest, thickest = self.gait.jaw_range_mm
        advice = "Choose another pole, or fit other jaws and describe them under [gripper]."
        for size in section[:2]:
            if not thinnest - 1e-6 <= size <= thickest + 1e-6:
                raise InputError(
                    f"{source}: the pole is {size:.4g} mm thick{where}, and the jaws hold "
                    f"{thinnest:g} to {thickest:g} mm. {advice}"
                )
        if self.gripper.face_needed_mm(section) > self.gripper.face_mm[0]:
            raise InputError(f"{source}: the jaws do not reach behind {section}. {advice}")

    def with_offcut(self, section: Section, source: object) -> Self:
        """To have its jaws calibrated on a piece of this size."""
        self.check_holds(section, source)
        size = section.depth_mm if section.is_round else section[:2]
        return self.replaced(gripper=self.gripper.replaced(offcut_mm=size))

    def usual_grip_margin(self, material: Preset) -> float:
        """A preset's figure is for bare metal jaws. Others' go with the pull that opens them."""
        figures, gripper = material.values, self.gripper
        opening = gripper.pull_off_n(1.0, figures[gripper.facing])
        ratio = opening / gripper.pull_off_n(1.0, figures["metal"])
        if ratio == 1:
            return float(figures["grip_margin_n"])
        weight_n = 9.81 * self.mass_kg
        return round(max(ratio * (weight_n + figures["grip_margin_n"]) - weight_n, 0.1), 1)

    def grip_margin_on(self, material: str) -> float:
        if material not in self.grip_margin_n:
            raise InputError(f"The pole's material is {material!r}; {self.advise_on(material)}")
        return self.grip_margin_n[material]

    def advise_on(self, material: str) -> str:
        """What to do about a material that has no grip margin."""
        return (
            f"use one of {', '.join(self.grip_margin_n)}. For a new material, mount the robot and "
            f"run `pcrobot calibrate grip --material {shlex.quote(material)}`, or add it under "
            "[grip_margin_n] in a robot file. The simulator also needs it under [friction]."
        )

    def within_reach(self, calibration: Calibration) -> Self:
        """With the joint limit drawn in to what every servo reaches, its horn as it is fitted."""
        reaches = [self.servo.of(name).reach_deg(line) for name, line in calibration.joints.items()]
        limit = max(1.0, min([self.gait.joint_limit_deg, *reaches]))
        return self.replaced(gait=self.gait.replaced(joint_limit_deg=limit))


def load_robot(path: Path | None = None) -> Robot:
    """The default robot, with the settings in `path` replacing its own.

    Unless the file sets them, the joint limit is drawn in to what the joints' servos can turn, the
    strides follow the links' total length, the offcut is of the user's pole, and the jaws' range,
    friction and grip follow from the gripper.
    """
    if path is None:
        return robot_with({}, "the default robot")
    return robot_with(files.read_versioned(path), path)


def robot_with(changes: Table, path: object) -> Robot:
    """As `load_robot`, from a file's tables. Errors blame `path`."""
    defaults, changes = _defaults(), dict(changes)
    bodies = _overlay_bodies(defaults["body"], changes.pop("body", []), path)
    try:
        changes["servo"] = with_presets(changes.get("servo", {}))
    except SettingError as error:
        raise InputError(f"{path}: {error.key} {error}") from None
    scale = _span_mm(bodies) / _span_mm(defaults["body"])
    gait = defaults["gait"]
    gait["stride_mm"] = scaled_strides(gait["stride_mm"], scale)
    table = {**files.overlay(defaults, changes), "body": bodies}
    if isinstance(table["gait"], dict) and "joint_limit_deg" not in changes.get("gait", {}):
        servo = files.validate(Servo, table["servo"], path, under="servo")
        each_way = min(servo.each("travel_deg", JOINTS)) / 2
        table["gait"]["joint_limit_deg"] = min(table["gait"]["joint_limit_deg"], each_way)
    return _fitted_to_gripper(files.validate(Robot, table, path), changes, path)


def _fitted_to_gripper(robot: Robot, given: Table, path: object) -> Robot:
    gripper, jaws = robot.gripper, [robot.servo.of(name) for name in GRIPPERS]
    opening_deg = min(jaw.jaw_travel_deg - jaw.jaw_squeeze_deg for jaw in jaws)
    fits = gripper.thinnest_mm, float(gripper.thickest_mm(math.radians(opening_deg)))
    if fits[1] < fits[0]:
        raise InputError(
            f"{path}: those jaws hold no pole; check [gripper] and servo.jaw_travel_deg."
        )
    held = robot.gait.jaw_range_mm if "jaw_range_mm" in given.get("gait", {}) else fits
    if held[0] < fits[0] or held[1] > fits[1]:
        raise InputError(
            f"{path}: gait.jaw_range_mm is {held[0]:g} to {held[1]:g}, but these jaws hold only "
            f"{fits[0]:g} to {fits[1]:g} mm; leave it out, and describe yours under [gripper]."
        )
    presets = material_presets()
    friction = {each.name: each.values[gripper.facing] for each in presets}
    margins = {each.name: robot.usual_grip_margin(each) for each in presets}
    robot = robot.replaced(
        gait=robot.gait.replaced(jaw_range_mm=held),
        friction=friction | robot.friction,
        grip_margin_n=margins | robot.grip_margin_n,
    )
    if "offcut_mm" in given.get("gripper", {}):
        return robot.with_offcut(gripper.offcut, f"{path}: gripper.offcut_mm")
    if robot.pole:
        with suppress(InputError):  # commands that use such a pole say what is wrong with it
            return robot.with_offcut(robot.pole.section_at(0), path)
    usual_mm = min(max(gripper.offcut.depth_mm, held[0]), held[1])
    return robot.with_offcut(Section.round(usual_mm), path)


def scaled_strides(strides_mm: Sequence[float], scale: float) -> list[float]:
    """For links that are `scale` times as long in all, in whole millimetres."""
    return [round(stride * scale) for stride in strides_mm]


def _span_mm(bodies: list[Table]) -> float:
    return sum(body.get("length_mm") or 0 for body in bodies)


def _defaults() -> Table:
    table = reduce(files.overlay, map(files.read_table, sorted(DEFAULTS.glob("*.toml"))))
    table["servo"] = with_presets(table["servo"])
    table["gait"]["jaw_range_mm"] = list(THICKNESS_MM)
    return table | {"grip_margin_n": {}, "friction": {}}


def _overlay_bodies(defaults: list[Table], changes: Any, path: object) -> list[Table]:
    """Each [[body]] changes the default body of its name."""
    if not isinstance(changes, list) or not all(isinstance(body, dict) for body in changes):
        raise InputError(f"{path}: body is not a list of tables; head each one with [[body]].")
    bodies, changed = dict(zip(BODIES, defaults, strict=True)), set()
    for number, change in enumerate(changes, 1):
        name = files.plain_name(str(change.get("name", "")))
        if name not in bodies or name in changed:
            raise InputError(
                f"{path}: body[{number}].name is {name!r:.60}; use each of {', '.join(BODIES)} "
                "at most once."
            )
        changed.add(name)
        bodies[name] = files.overlay(_stretched(bodies[name], change.get("length_mm")), change)
        files.validate(Body, bodies[name], path, under=f"body.{name}")
    return list(bodies.values())


def _stretched(link: Table, length_mm: Any) -> Table:
    """A link's bar and centre of mass follow its length, unless the file gives them too."""
    if "length_mm" not in link or not isinstance(length_mm, int | float):
        return link
    extra = length_mm - link["length_mm"]
    (u_min, u_max, *across), (u, v) = link["parts"]["bar"], link["centre_mm"]
    bar = [u_min, u_max + extra, *across]
    return files.overlay(link, {"centre_mm": [u + extra / 2, v], "parts": {"bar": bar}})
